import { type Found, shapesIn } from './shapes.ts';

const MARK = 'holdgate-masked:';
const PLACEHOLDER = /holdgate-masked:[\w.-]+/g;

const placeholderFor = (name: string): string => `[${MARK}${name.replace(/[^\w.-]/g, '_')}]`;

function valuesIn(text: string, secrets: ReadonlyMap<string, string>): Found[] {
  const found: Found[] = [];
  for (const [secret, name] of secrets) {
    for (let start = text.indexOf(secret); start >= 0; start = text.indexOf(secret, start + secret.length)) {
      found.push({ start, end: start + secret.length, name });
    }
  }
  return found;
}

const isImage = (value: object): boolean =>
  ('type' in value && value.type === 'image') || ('isImage' in value && value.isImage === true) || 'base64' in value;

/** Changes every text in a JSON value and keeps its shape. An image is left alone, since a change would break it. */
function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (typeof value !== 'object' || value === null || isImage(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, change)]));
}

/** The output with a placeholder for each secret, and the names of those secrets. */
export function masked(output: unknown, secrets: ReadonlyMap<string, string>): { output: unknown; names: string[] } {
  const names = new Set<string>();
  function maskText(text: string): string {
    const found = [...valuesIn(text, secrets), ...shapesIn(text)].sort((a, b) => a.start - b.start || b.end - a.end);
    let result = '';
    let reached = 0;
    for (const { start, end, name } of found) {
      if (start >= reached) {
        result += text.slice(reached, start) + placeholderFor(name);
        names.add(name);
      }
      reached = Math.max(reached, end);
    }
    return result + text.slice(reached);
  }
  return { output: mapTexts(output, maskText), names: [...names] };
}

/** Found without their brackets, which a command may have escaped. */
export function placeholdersIn(value: unknown): string[] {
  if (typeof value === 'string') return value.includes(MARK) ? (value.match(PLACEHOLDER) ?? []) : [];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(placeholdersIn) : [];
}
