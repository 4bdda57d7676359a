/** Whether an absolute path is a folder or lies beneath it. Neither may end in a slash, unless it is `/`. */
export const isWithin = (path: string, folder: string): boolean =>
  path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/' || folder === '/');

export const pathNames = (path: string): string[] => path.split('/').filter((name) => name !== '');

/** `git@host:a/b.git`, `https://user@host:8443/a/b/` and the like all give `host/a/b`. A local path has no name. */
export function repositoryName(remoteUrl: string): string | undefined {
  const url = /^[a-z+]+:\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?\/(.+)$|^(?:[^/@]*@)?([^/:]+):(?!\/\/)\/?(.+)$/i.exec(
    remoteUrl,
  );
  if (!url) return undefined;
  return `${url[1] ?? url[3]}/${url[2] ?? url[4]}`.toLowerCase().replace(/(\.git)?\/?$/, '');
}
