import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { masked } from '../../../../relay/ops/mask/placeholders.ts';
import { useOps } from '../../../support/ops.ts';

const TOKEN = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
const PASSWORD = 'w7Kq/2mZp"9x';
const GITHUB = '[holdgate-masked:github-token]';

function useMask(settings = {}, policy = {}) {
  const dev = useOps({ mask: settings }, { policy });
  const printed = (stdout, options = {}) =>
    dev.ran('cat app.log', { tool_response: { stdout, stderr: '', interrupted: false } }, options);
  const seen = async (stdout, options = {}) =>
    (await printed(stdout, options)).answer.hookSpecificOutput?.updatedToolOutput?.stdout ?? stdout;
  const stored = () =>
    readdirSync(dev.home.root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'))
      .join();
  return { ...dev, printed, seen, stored };
}

test.for([
  [`token=${TOKEN};`, `token=${GITHUB};`],
  [`\x1b[32m${TOKEN}\x1b[0m`, `\x1b[32m${GITHUB}\x1b[0m`],
  [`"a\\n${TOKEN}"`, `"a\\n${GITHUB}"`],
  [`sk-ant-api03-${'Ab1_-'.repeat(19)} next`, '[holdgate-masked:anthropic-key] next'],
  [`AKI${'A'}Q3ZT5WN7RB2XKD4M`, '[holdgate-masked:aws-key]'],
  [`Bearer eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.${'aB3'.repeat(14)}`, 'Bearer [holdgate-masked:web-token]'],
])('a known shape is masked whole: %#', ([text, expected]) => {
  expect(masked(text, new Map()).output).toBe(expected);
});

test.for([
  'const password = process.env.DB_PASSWORD; const token = await getToken(user);',
  'postgres://user:password@localhost/db and npm_config_registry_for_the_project',
  `AKI${'A'}IOSFODNN7EXAMPLE ghp_${'x'.repeat(36)}`,
  `if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) strip('-----END PRIVATE KEY-----'); // ${'ab12'.repeat(10)}`,
])('code and stand-ins are left alone: %#', (text) => {
  expect(masked(text, new Map())).toEqual({ output: text, names: [] });
});

test.for([
  ['as saved', (pem) => pem],
  ['with CRLF', (pem) => pem.replaceAll('\n', '\r\n')],
  ['in JSON', (pem) => JSON.stringify(pem)],
  ['numbered', (pem) => pem.replace(/^/gm, '    12\t')],
  ['cut short', (pem) => pem.split('\n').slice(0, 3).join('\n')],
])('no line of a private key is left, %s', ([, spell]) => {
  const pem = generateKeyPairSync('ec', { namedCurve: 'P-384' }).privateKey.export({ type: 'sec1', format: 'pem' });
  const { output } = masked(spell(pem), new Map());
  expect(pem.split('\n').filter((line) => /^[^-]/.test(line) && output.includes(line))).toEqual([]);
  expect(output.split('\n').length).toBe(spell(pem).split('\n').length);
});

test("the values in the project's secret files are masked, and its ordinary settings are not", async () => {
  const dev = useMask();
  const ordinary = {
    NODE_ENV: 'production-eu1',
    POSTGRES_PASSWORD: 'postgres',
    TOKEN_URL: 'https://auth.example.com/oauth2/token',
    KEY_FILE: 'certs/dev1.pem',
    NEXT_PUBLIC_KEY: 'pk1234abcd',
    JWT_SECRET: 'change-me-123',
  };
  const lines = Object.entries(ordinary).map((pair) => pair.join('='));
  dev.write('.env', ["\uFEFFexport DB_PASSWORD='w7Kq/2mZp\"9x' # mine", '', ...lines].join('\r\n'));
  dev.write('.env.example', 'JWT_SECRET=change-me-123\n');
  dev.write('apps/web/.env.local', 'DATABASE_URL=postgres://shop:s3cr%40t-Pw@db/shop\n');
  expect(await dev.seen(lines.join('\n'))).toBe(lines.join('\n'));
  expect(await dev.seen(`${PASSWORD} ${encodeURIComponent(PASSWORD)} ${JSON.stringify(PASSWORD)}`)).toBe(
    'P P "P"'.replaceAll('P', '[holdgate-masked:DB_PASSWORD]'),
  );
  expect(await dev.seen('shop:s3cr%40t-Pw@db s3cr@t-Pw')).toBe(
    'shop:P@db P'.replaceAll('P', '[holdgate-masked:DATABASE_URL]'),
  );
  dev.write('.dev.vars', 'api_key=fresh9Value\n');
  expect(await dev.seen('fresh9Value')).toBe('[holdgate-masked:api_key]');
});

test.for([
  ['DB_PASSWORD=<w7K#q2mZp9x>', 'DB_PASSWORD'],
  ['DB_PASSWORD=<w7Kq2mZp1#9xTail> # mine', 'DB_PASSWORD'],
  ['API_KEY=<old7Kq2mZp9x>\r\nAPI_KEY=<new7Kq2mZp9x>', 'API_KEY'],
  ['# API_KEY=<prd7Kq2mZp9x> for production\n#export API_KEY="<stg7Kq2mZp9x>"', 'API_KEY'],
  ['API_KEY="<w7\\"Kq2mZp9x>"', 'API_KEY'],
  ['API_KEY: <w7Kq2mZp9x>', 'API_KEY'],
  ['GREETING="hi\nAPI_KEY="<w7Kq2mZp9x>"', 'API_KEY'],
  ['SIGN_KEY="<w7Kq2mZp9xAA>\r\n<w7Kq2mZp9xBB>"\r\n', 'SIGN_KEY'],
  ['DB_PASSWORD=<CorrectHorseBattery>', 'DB_PASSWORD'],
])('every secret that a secret file shows is masked whole: %j', async ([marked, name]) => {
  const dev = useMask();
  const text = marked.replace(/[<>]/g, '');
  dev.write('.env', text);
  expect(await dev.seen(text)).toBe(marked.replace(/<.*?>/g, `[holdgate-masked:${name}]`));
});

test('settings with a name like that of a secret are left in source code', async () => {
  const dev = useMask();
  const text = [
    'SORT_KEY=createdAt',
    'AUTH_SERVER=localhost:3000',
    'TOKEN_ALGORITHM=aes-256-gcm',
    'AUTH_EMAIL=admin@example.com',
    'DB_PASSWORD=password123',
    'AUTH_FLOW=ClientCredentials',
    'AUTH_CLASS=django.contrib.auth.backends.ModelBackend',
    'CACHE_KEY=user_profile_cache_key_name',
    'AUTH_CALLBACK=/api/v1/auth',
    'GOOGLE_APPLICATION_CREDENTIALS=service-account-key.json',
    '# Token: ask the platform team, in room 12',
    'API_KEY= # ask the platform team, in room 12',
  ].join('\n');
  dev.write('.env', text);
  expect(await dev.seen(text)).toBe(text);
});

test('neither the secret nor the output is stored, and an event that comes twice is masked twice', async () => {
  const dev = useMask();
  for (const _ of [1, 2]) expect(await dev.seen(`PRIVATE-LINE ${TOKEN}`, { callId: 'one' })).toContain(GITHUB);
  expect(dev.records('reject')).toMatchObject([
    { op: 'mask', evidence: 'The output of Bash held these (github-token)' },
  ]);
  expect(dev.stored()).not.toMatch(/PRIVATE-LINE|a1B2c3D4/);
});

test("an MCP tool's result keeps its shape and its images", async () => {
  const image = { type: 'image', data: `/${TOKEN}/` };
  const { answer } = await useMask().after(
    'mcp__logs__get',
    {},
    { tool_response: [{ type: 'text', text: TOKEN }, image] },
  );
  expect(answer.hookSpecificOutput.updatedToolOutput).toEqual([{ type: 'text', text: GITHUB }, image]);
});

test('what cannot be masked is logged as an exposure, and the user is told to rotate it', async () => {
  const dev = useMask();
  const failed = await dev.send('PostToolUseFailure.Bash', { error: `Exit code 1\n${TOKEN}` });
  dev.use({ mask: { mode: 'observe' } });
  for (const { answer, notice } of [failed, await dev.printed(TOKEN)]) {
    expect(notice).toBe('Holdgate: the output of Bash showed the model a secret (github-token). Rotate it.');
    expect(answer.hookSpecificOutput?.updatedToolOutput).toBeUndefined();
  }
  expect(dev.records('reject')).toMatchObject([{ after_the_fact: true }, { after_the_fact: true }]);
  expect(dev.stored()).not.toContain('a1B2c3D4');
});

test('a placeholder is not written back, by any tool', async () => {
  const dev = useMask();
  const file_path = dev.write('config.yml', `token: ${TOKEN}\n`);
  const page = dev.write('masking.md', `It shows ${GITHUB}.\n`);
  const verdicts = [
    await dev.before('Write', { file_path, content: `token: ${GITHUB}\n` }),
    await dev.before('Edit', { file_path, old_string: 'token:', new_string: `old: ${GITHUB}\ntoken:` }),
    await dev.shell(`echo 'token: ${GITHUB}' > config.new`),
    await dev.shell(String.raw`sed -i 's/ .*/ \[holdgate-masked:github-token\]/' config.yml`),
    await dev.before('mcp__vault__put', { entry: { value: GITHUB } }),
    await dev.before('Edit', { file_path, old_string: 'token:', new_string: 'github:' }),
    await dev.before('Grep', { pattern: GITHUB }),
    await dev.before('Write', { file_path: page, content: `The model sees ${GITHUB}.\n` }),
  ].map(({ verdict }) => verdict);
  expect(verdicts.join()).toBe('deny,deny,deny,deny,deny,none,none,none');
});

test('the secrets pack stops a token in a prompt, and keeps none of it', async () => {
  const dev = useMask({}, { packs: ['secrets'] });
  const { verdict, reason } = await dev.prompt(`Push with ${TOKEN} please`);
  expect([verdict, (await dev.prompt('Push with $GITHUB_TOKEN')).verdict]).toEqual(['block', 'none']);
  expect(reason + JSON.stringify(dev.records('reject')) + dev.stored()).not.toContain(TOKEN.slice(-20));
});
