// What a repository is called, and how a search names one.

/** `git@host:a/b.git`, `https://user@host:8443/a/b/` and the like all give `host/a/b`. A local path has no name. */
export function repositoryName(remoteUrl: string): string | undefined {
  const url = /^[a-z+]+:\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?\/(.+)$|^(?:[^/@]*@)?([^/:]+):(?!\/\/)\/?(.+)$/i.exec(
    remoteUrl,
  );
  if (!url) return undefined;
  return `${url[1] ?? url[3]}/${url[2] ?? url[4]}`.toLowerCase().replace(/(\.git)?\/?$/, '');
}

/** Takes a remote's address, a whole name, or its end, such as `shop`. */
export const searchedRepo = (typed: string): string =>
  repositoryName(typed) ?? typed.toLowerCase().replace(/(\.git)?\/?$/, '');

export const isRepoFound = (name: string | null | undefined, searched: string): boolean =>
  `/${name?.toLowerCase() ?? ''}`.endsWith(`/${searched}`);
