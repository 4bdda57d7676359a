/** The bundler inlines these as text. */
declare module '*.sh' {
  const text: string;
  export default text;
}
