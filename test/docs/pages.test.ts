import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { useMachine } from '../support/fixtures.ts';

const root = join(import.meta.dirname, '../..');
const pagesIn = (folder: string) =>
  readdirSync(join(root, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `${folder}/${name}`);
const docs = pagesIn('docs');
const prose = (path: string) => readFileSync(path, 'utf8').replace(/^```.*?^```/gms, '');

const anchorsOf = (path: string) =>
  [...prose(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.for(['README.md', ...docs, ...pagesIn('docs/agents')])('every link in %s leads somewhere', (page) => {
  const links = [...prose(join(root, page)).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)];
  const broken = links.filter(([, file, anchor]) => {
    const target = file ? join(root, dirname(page), file) : join(root, page);
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README lists every page', () => {
  const readme = prose(join(root, 'README.md'));
  expect(docs.filter((page) => !readme.includes(`(${page})`))).toEqual([]);
});

test.for(['', 'policy', 'fleet'])('docs/commands.md names every command of `holdgate %s`', async (parent) => {
  const help = await useMachine().must([parent, '--help'].filter(Boolean));
  const names = help.split('Options:')[1].match(/(?<=^ {2})(?!help)[a-z][a-z-]*/gm);
  const page = prose(join(root, 'docs/commands.md'));
  expect(names.length).toBeGreaterThan(5);
  expect(names.filter((name) => !new RegExp(`\`(${parent} )?${name}[ \`]`).test(page))).toEqual([]);
});

test.for(['', 'fleet'])('`holdgate %s --help` lists every command under who uses it', async (parent) => {
  const help = await useMachine().must([parent, '--help'].filter(Boolean));
  const headings = help.match(/^\S.*:$/gm);
  expect(headings.filter((heading) => !heading.startsWith('For '))).toEqual(['Options:', 'Help:']);
  expect(help.split('Help:')[1].match(/(?<=^ {2})\S+/gm)).toEqual(['help']);
});
