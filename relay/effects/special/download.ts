import { UNKNOWN } from '../../base/unknown.ts';
import { absolute } from '../files.ts';
import { type Running, withRole } from '../invoke.ts';
import { NAME } from '../value.ts';

function remoteName(url: string): string {
  const [address = ''] = url.replace(/^\w+:\/\//, '').split(/[?#]/, 1);
  if (address === UNKNOWN) return NAME;
  const name = address.includes('/') ? address.slice(address.lastIndexOf('/') + 1) : '';
  return name.replaceAll(UNKNOWN, NAME) || 'index.html';
}

function save(path: string, folder: string | undefined, { builder, program }: Running): void {
  if (path === '-') return;
  const target = folder ? absolute(path, folder) : path;
  builder.write(target);
  builder.save(target, { text: UNKNOWN, from: [program] });
}

export function curl(running: Running): void {
  const folder = running.values('--output-dir').at(-1);
  const named = running.has('-O') ? withRole(running, 'url').map(({ text }) => remoteName(text)) : [];
  for (const path of [...running.values('-o'), ...named]) save(path, folder, running);
}

export function wget(running: Running): void {
  const { has, values, builder } = running;
  const folder = values('-P').at(-1);
  const output = values('-O').at(-1);
  if (has('--spider')) return;
  if (output !== undefined) save(output, undefined, running);
  else if (has('-r') || has('-m') || has('-i')) builder.fill(folder ?? '.');
  else for (const { text } of withRole(running, 'url')) save(remoteName(text), folder, running);
}
