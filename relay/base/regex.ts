import { RE2JS } from 're2js';
import { lazy } from './lazy.ts';
import { screenOf } from './regex-screen.ts';

export interface Regex {
  test(text: string): boolean;
  replaceAll(text: string, replacement: string): string;
}

/** A policy's regex. It is compiled for the first text that passes its screen, which most never meet. */
export function createRegex(pattern: string): Regex {
  const screen = screenOf(pattern);
  const compiled = lazy(() => RE2JS.compile(pattern));
  const test = (text: string): boolean => (screen?.test(text) ?? true) && compiled().test(text);
  return {
    test,
    replaceAll: (text, replacement) => (test(text) ? compiled().matcher(text).replaceAll(replacement) : text),
  };
}
