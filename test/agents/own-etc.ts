/** A prefix that gives a client an /etc of its own, with `folder` at `path`, which no other process sees. */
export const withOwnEtc = (folder: string, path: string) => [
  ...['bwrap', '--dev-bind', '/', '/', '--tmpfs', '/etc', '--ro-bind', folder, path],
  ...['passwd', 'group', 'alternatives', 'ld.so.cache', 'ssl'].flatMap((name) => [
    '--ro-bind-try',
    `/etc/${name}`,
    `/etc/${name}`,
  ]),
];
