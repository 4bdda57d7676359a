// How each ecosystem names a package, with versions and aliases set aside.
import { isKnown, UNKNOWN } from '../../base/unknown.ts';

export const ECOSYSTEMS = ['npm', 'pypi', 'cargo', 'go', 'gem'] as const;
export type Ecosystem = (typeof ECOSYSTEMS)[number];

export interface Package {
  ecosystem: Ecosystem;
  /** Normalised. Code that comes from a repository or a URL is named by its host and path. */
  name: string;
}

const LONGEST_SPEC = 1000;

/** Spellings that a registry takes for the same package become one. */
export function normalName(ecosystem: Ecosystem, name: string): string {
  const lower = name.toLowerCase();
  if (ecosystem === 'pypi' && !lower.includes('/')) return lower.replace(/[-_.]+/g, '-');
  return ecosystem === 'cargo' && !lower.includes('/') ? lower.replaceAll('_', '-') : lower;
}

const FORGES: Record<string, string> = { github: 'github.com', gitlab: 'gitlab.com', bitbucket: 'bitbucket.org' };

/** `host/path` of a URL or a git address, without credentials, query or revision. */
export function addressName(text: string): string[] {
  const address = text
    .slice(0, LONGEST_SPEC)
    .replace(/^(github|gitlab|bitbucket):(?!\/)/, (_, forge) => `https://${FORGES[forge]}/`)
    .replace(/^git@([^:/]+):/, 'https://$1/');
  const [, host, path = ''] =
    /^(?!(?:git\+)?file:)[a-z+]+:\/\/(?:[^/]*@)?([^/:?#]+)(?::\d+)?:?\/?([^?#\s]*)/i.exec(address) ?? [];
  return host ? [`${host}/${path.replace(/(?<=[^/])@.*/, '').replace(/\.git$|\/$/, '')}`] : [];
}

const isLocal = (spec: string): boolean => /^(?:[./~]|(?:file|link|workspace|portal):)/.test(spec);

/** For the two sides of `name@source`, or of an entry in package.json. */
export function npmDependency(name: string, source: string): string[] {
  if (/^(?:\.|\/|~\/|(?:file|link|workspace|portal):)/.test(source)) return [];
  if (source.startsWith('npm:')) return npmSpec(source.slice(4, LONGEST_SPEC));
  return [name, ...addressName(/^[\w-]+\/[\w.-]+(?:#|$)/.test(source) ? `github:${source}` : source)];
}

export function npmSpec(written: string): string[] {
  const spec = written.slice(0, LONGEST_SPEC).replace(/^npm:/, '');
  const address = addressName(spec);
  if (address.length > 0 || isLocal(spec)) return address;
  if (/^[\w-]+\/[\w.-]+(?:#|$)/.test(spec)) return /\.t(?:ar\.)?gz$/.test(spec) ? [] : addressName(`github:${spec}`);
  const [, name, source = ''] = /^((?:@[^@/]+\/)?[^@/]+)(?:@(.*))?$/s.exec(spec) ?? [];
  if (!name) return isKnown(spec) ? [] : [UNKNOWN];
  return /\.t(?:ar\.)?gz$/.test(name) ? [] : npmDependency(name, source);
}

/** A requirement such as `Foo_Bar[extra]>=1; python_version<"3"`, `foo @ URL` or a bare URL. */
export function pythonSpec(written: string): string[] {
  const spec = written.slice(0, LONGEST_SPEC).trim();
  const address = addressName(spec);
  if (address.length > 0) return [...address, ...(/[#&]egg=([\w.-]+)/.exec(spec)?.slice(1) ?? [])];
  const [name = ''] = spec.split(/[\s[<>=!~;@(,]/, 1);
  const source = /^[^@;]*@\s*(\S+)/.exec(spec)?.[1] ?? '';
  if (isLocal(spec) || isLocal(source) || /\/|\.(?:whl|zip|tar\.gz)$/.test(name)) return [];
  return /^[a-z\d]/i.test(name) || !isKnown(name) ? [name, ...addressName(source)] : [];
}

/** The standard library and the project's own folders have no host. */
export function goSpec(spec: string): string[] {
  const [path = '', version] = spec.split('@');
  if (version === 'none' || isLocal(path) || path.endsWith('.go')) return [];
  return /^[^/]+\.[^/]/.test(path) || !isKnown(path) ? [path.replace(/\/\.\.\.$/, '')] : [];
}

/** A Go package belongs to a module that any start of its path may name. */
export function namesOfPackage({ ecosystem, name }: Package): string[] {
  if (ecosystem !== 'go') return [name];
  const parts = name.split('/', 16);
  return [name, ...parts.map((_, index) => parts.slice(0, index + 1).join('/'))];
}

export const packagesNamed = (ecosystem: Ecosystem, names: readonly string[]): Package[] =>
  [...new Set(names.map((name) => (isKnown(name) ? normalName(ecosystem, name) : UNKNOWN)))]
    .filter(Boolean)
    .map((name) => ({ ecosystem, name }));
