// The commands are only read.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { analyse } from '../../../relay/effects/analyse.ts';
import { toolCallOf } from '../../../relay/effects/tools.ts';
import { effectsOf } from '../../../relay/hook/call-effects.ts';
import { Effects } from '../../../schema/activity.ts';
import { useOps } from '../../support/ops.ts';

function useEffects() {
  const ops = useOps();
  const of = (call) => v.parse(Effects, effectsOf(call, analyse(call, ops.world()), ops.world()));
  return { ...ops, of, ofCommand: (command) => of(toolCallOf('Bash', { command })) };
}

test('a call becomes its programs, paths and hosts, through its scripts too', () => {
  const { of, ofCommand, write, project } = useEffects();
  write('package.json', JSON.stringify({ scripts: { ship: 'bundler-x && curl -T out.tgz https://Up.Example.com/a' } }));
  symlinkSync(write('../vault/shop.env'), join(project, '.env'));
  write('dist/a.js');
  expect(ofCommand('npm run ship')).toMatchObject({
    programs: ['npm run', 'bundler-x', 'curl'],
    hosts: ['up.example.com'],
  });
  expect(ofCommand('cd dist && cp a.js ~/b.js && rm -r ../dist')).toEqual({
    programs: ['cd', 'cp', 'rm'],
    read: ['dist/a.js'],
    written: ['~/b.js'],
    deleted: ['dist/**'],
  });
  expect(ofCommand('cat .env /etc/hosts "logs/$(date).txt"').read).toEqual([
    '.env',
    '~/vault/shop.env',
    expect.stringMatching(/\/etc\/hosts$/),
    'logs/*.txt',
  ]);
  expect(of(toolCallOf('Grep', { pattern: 'x' }))).toEqual({ read: ['./**'] });
  expect(of(toolCallOf('mcp__crm__lookup', { name: 'x' }))).toEqual({ unknown: true });
  expect(of(toolCallOf('TodoWrite', {}))).toEqual({});
});

test('no content, prompt, argument or secret is among them', () => {
  const { of, ofCommand, write } = useEffects();
  write('notes.txt', 'canary-line one\ncanary-line two\n');
  write('word.txt', 'canary-word\n');
  write('.env', 'PASSWORD=first canary-rest\n');
  const token = `ghp_canary${'aB3x'.repeat(8)}`;
  const found = [
    "cat > a.txt <<'END'\ncanary-body\nEND",
    'tee a.txt <<< canary-string',
    'echo canary-text > a.txt',
    'git commit -m canary-message',
    'claude -p "canary prompt"',
    'some-tool canary-operand --key canary-value',
    'python3 -c "print(\'canary-code\')"',
    'psql -c "insert into t values (\'canary-row\')"',
    'curl -u me:canary-pass -d canary-data https://me:canary-pw@example.com/canary-path?q=canary-query',
    'vault login canary-pass > canary-pass.txt',
    `touch ${token}.txt; curl https://${token}.example.com https://AKIACANARY0123456789.example.com`,
    'deploy password:\n  canary7vN5tR7yU1iO9pA2',
    'API_TOKEN=canary7vN5tR7yU1iO9pA2; curl -o "$API_TOKEN.txt" "https://$API_TOKEN.example.com"',
    'source .env',
    'bash notes.txt',
    'cat notes.txt | sh',
    'eval "$(cat notes.txt)"',
    '$(cat word.txt)',
    'touch "$(cat word.txt)"; curl "https://$(cat word.txt).example.com"',
    'xargs touch < word.txt',
    'cat "a\ncanary-second-line"',
  ].map((command) => [command, ofCommand(command)]);
  found.push(
    ['Write', of(toolCallOf('Write', { file_path: 'a.txt', content: 'canary-content' }))],
    ['Agent', of(toolCallOf('Agent', { prompt: 'canary prompt' }))],
    ['typed', of({ tool: 'write_stdin', input: {}, actions: [{ kind: 'typed', text: 'canary-pw > canary-x\n' }] })],
  );
  expect(found.filter(([, effects]) => /canary/i.test(JSON.stringify(effects)))).toEqual([]);
});

test('the files behind a search or a large glob are listed, or else the folders that hold them', () => {
  const { ofCommand, write } = useEffects();
  for (const path of ['src/a.ts', 'src/deep/b.ts', 'src/c.md']) write(path);
  for (let n = 0; n < 300; n++) write(`logs/old/${n}.log`);
  expect(ofCommand('find . -name "*.ts" -exec sed -i s/a/b/ {} +').written).toEqual(['src/a.ts', 'src/deep/b.ts']);
  expect(ofCommand('rm logs/old/*.log src/c.md')).toMatchObject({ deleted: ['logs/old/**', 'src/c.md'], cut: true });
});

test("a search names no other repository's files", () => {
  const { ofCommand, write, git } = useEffects();
  for (const folder of ['../diary', 'nested']) {
    git('init', '-q', folder);
    write(`${folder}/monday.md`);
  }
  const found = ['~', '.'].map((root) => ofCommand(`find ${root} -name "*.md" -delete`).deleted);
  expect(found).toEqual([['~/*.md'], ['*.md', 'README.md']]);
});

test('a call with very many effects is cut, and keeps its hosts', () => {
  const { ofCommand } = useEffects();
  const names = Array.from({ length: 300 }, (_, n) => `${n}${'x'.repeat(200)}y`).join(' ');
  const effects = ofCommand(`cat ${names}; touch ${names}; curl example.com`);
  expect(effects).toMatchObject({ cut: true, hosts: ['example.com'] });
  expect(JSON.stringify(effects).length).toBeLessThan(10_000);
});
