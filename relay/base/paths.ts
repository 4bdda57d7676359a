/** Whether an absolute path is a folder or lies beneath it. Neither may end in a slash, unless it is `/`. */
export const isWithin = (path: string, folder: string): boolean =>
  path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/' || folder === '/');

export const pathNames = (path: string): string[] => path.split('/').filter((name) => name !== '');
