export interface Check {
  topic: string;
  result: 'ok' | 'repaired' | 'warning' | 'problem';
  detail: string;
  fix?: string;
}

const checkOf =
  (result: Check['result']) =>
  (topic: string, detail: string, fix?: string): Check => ({ topic, result, detail, fix });

export const ok = checkOf('ok');
export const repaired = checkOf('repaired');
export const warning = checkOf('warning');
export const problem = checkOf('problem');
