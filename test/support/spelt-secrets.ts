// Made-up secrets, spelt as they are in real commands, logs, code and prose.

/** Every secret starts so, and a part of one that is cut short still does. */
export const CORE = 'Zq8xW3';
export const BODY = `${CORE}vN5tR7yU1iO9pA2sD4fG6hJ0kLm3`;

const TOKENS = ['ghp_', 'ghs_', 'npm_', 'hf_', 'sk-', 'sk-ant-api03-', 'sk_live_', 'xoxb-', 'AIza', 'SG.abcdefghij.'];
export const SHAPED = [...TOKENS.map((prefix) => prefix + BODY), `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.${BODY}`];

/** What may stand right before a token. */
export const LEADS = [
  '',
  'echo ',
  '\x1b[31m',
  '\\u001b[1;31m',
  'line\\n',
  '\\t',
  'x%3D',
  '%253D',
  '\\x20',
  'old_',
  'x',
];

/** `§` is the secret's place. */
export const LABELLED = [
  'PASSWORD=§ ./run',
  'STRIPE_KEY=§ npm start',
  'OPENAI_KEY=§ ENCRYPTION_KEY=§ npm start',
  'PASS=§ npm start',
  'DB_PASS=§; npm start',
  'TOKEN=§&&make',
  'TOKEN=§;make all',
  'x=$(TOKEN=§)',
  "PGPASSWORD=$'§' psql",
  'export AWS_SECRET_ACCESS_KEY="§"',
  'echo ${DB_PASSWORD:-§}',
  'docker run -e "DB_PASSWORD=§" img',
  'bash -c "TOKEN=§ make all"',
  'ENV DB_PASSWORD §',
  'line\\nPASS=§',
  'Server=db;Uid=a;Pwd=§;Database=b',
  'server=db;pwd=§;User Id=a',
  "curl 'https://maps.invalid/x?key=§&v=1'",
  "curl 'https://x.blob.invalid/x?sv=1&sig=§'",
  "curl 'example.com/?access_token=§&x=1'",
  'next=a%3Fpassword%3D§',
  '{"api_key": "§"}',
  '{"secretAccessKey":"§","a":1}',
  '{"auths":{"r":{"auth":"§"}}}',
  'curl -d "{\\"password\\": \\"§\\"}" a.invalid',
  '{"name": "API_TOKEN", "value": "§"}',
  '- name: DB_PASSWORD\n  value: §',
  'password:\n  §',
  'password: |\n  §',
  '**Password:** §',
  '**Password**: `§`',
  '\x1b[1mpassword\x1b[0m: \x1b[32m§',
  'The API key: §',
  'my password is § so use it',
  "'password' => '§'",
  'password := "§"',
  'password: str = "§"',
  'var password string = "§"',
  'env["TOKEN"] = b"§"',
  'if (password === "§") {',
  '<password>§</password>',
  '<password>§',
  `DB_PASSWORD${' '.repeat(40)}= §`,
  'machine a.invalid login me password §',
  'machine a.invalid\n  login me\n  password §',
  "CREATE USER a IDENTIFIED BY '§'",
  "ALTER ROLE a WITH PASSWORD '§'",
  'tool --token §',
  'tool --token \\\n  § x',
  'tool --db-password=§',
  'openssl rsa -passin pass:§',
  'aws configure set aws_secret_access_key §',
  'npm config set //r.invalid/:_authToken §',
  'curl -H "X-Api-Key: §" example.com',
  "curl -H 'Authorization: Bearer §' example.com",
  '{"Authorization": "Basic §"}',
  'line\\nAuthorization: token §',
  'mysql -u root -p§',
  'mysql -h db \\\n -p§ app',
  'mysql -e "select 1; select 2" -p§',
  'docker run mysql:8.0 -p§',
  'sshpass -p § ssh -p 22 host',
  'docker login -u me -p § r.invalid',
  'redis-cli -h db -a § ping',
  'gh secret set X --body §',
  'psql postgres://app:§@db/app',
  'writes postgres:/app:§@db/app',
  'npm i https://me:§@r.invalid/@scope/a',
];

/** `§` is the secret's place, and the secret is `me:…`. */
const USER_AND_PASSWORD = [
  'curl -u § example.com',
  'curl -su § example.com',
  'curl -u§ example.com',
  "curl --user '§' example.com",
  "curl 'https://a.invalid/?a=1&b=2' -u §",
  'curl -X POST https://a.invalid \\\n  -u § \\\n  -d x=1',
  "curl -d '{\n}' -H 'Accept: a; b' -u § a.invalid | sort -u names",
  `curl -d ${'x'.repeat(400)} -u §`,
  'bash -c "curl a.invalid"; curl "b.invalid/?a& b" -u §',
  'line\\ncurl -u §',
  'curl -d $(cat a | jq .) -u §',
  'curl a.invalid\\\n  -u §',
  'run(["curl", "-u", "§"])',
  '"curl" -u § a.invalid',
  'wget --user § a.invalid',
  'http -a § a.invalid',
];

/** A text, and what is kept of it. `§` is the secret's hard part. */
const AWKWARD: [string, string][] = [
  ['AWS_SECRET_ACCESS_KEY=/§/K7MDENG aws s3 ls', 'AWS_SECRET_ACCESS_KEY=[redacted] aws s3 ls'],
  ['docker run -e "DB_PASSWORD=ab&§" img', 'docker run -e "DB_PASSWORD=[redacted]" img'],
  ['docker run -e "DB_PASSWORD=a b; §" img', 'docker run -e "DB_PASSWORD=[redacted]" img'],
  ['echo "DB_PASSWORD=ab&c=§" >> .env', 'echo "DB_PASSWORD=[redacted]" >> .env'],
  ['DB_PASSWORD=ab&§', 'DB_PASSWORD=[redacted]'],
  ['DB_PASSWORD=ab;§', 'DB_PASSWORD=[redacted]'],
  ['DB_PASSWORD=a\\ §', 'DB_PASSWORD=[redacted]'],
  ['DB_PASSWORD=$§', 'DB_PASSWORD=[redacted]'],
  ["PGPASSWORD='$§' psql", "PGPASSWORD='[redacted]' psql"],
  ["PGPASSWORD='it'\\''s §' psql", "PGPASSWORD='[redacted]' psql"],
  ['{"password": "a\\" §"}', '{"password": "[redacted]"}'],
  ['curl -u "$USER:§" a.invalid', 'curl -u "[redacted]" a.invalid'],
  ['password=" §"', 'password="[redacted]"'],
  ['Cookie: §', 'Cookie: [redacted]'],
  ['password="§', 'password="[redacted]'],
  ['psql postgres://app:ab/§@db/app', 'psql postgres://app:[redacted]@db/app'],
  ['psql postgres://app:a@§@db/app', 'psql postgres://app:[redacted]@db/app'],
  ['git clone https://§@dev.invalid/x', 'git clone https://[redacted]@dev.invalid/x'],
  ['git clone https://§:x-oauth-basic@a.invalid', 'git clone https://[redacted]:[redacted]@a.invalid'],
  ["curl -b 'a=1; session=§' a.invalid", "curl -b '[redacted]' a.invalid"],
  ["curl -H 'Cookie: a=1; session=§' a.invalid", "curl -H 'Cookie: [redacted]' a.invalid"],
  ['{"Cookie": "session=§"}', '{"Cookie": "[redacted]"}'],
  ['{"stripeKey": "§", "key": "§"}', '{"stripeKey": "[redacted]", "key": "[redacted]"}'],
  ['a\n-----BEGIN OPENSSH PRIVATE KEY-----\n§', 'a\n[redacted]'],
];

const spell = (spelling: string, secret: string): string => spelling.replaceAll('§', () => secret);

/** Each text, and exactly what is kept of it. */
export const SPELT: [string, string][] = [
  ...LABELLED.map((text): [string, string] => [spell(text, BODY), spell(text, '[redacted]')]),
  ...USER_AND_PASSWORD.map((text): [string, string] => [spell(text, `me:${BODY}`), spell(text, '[redacted]')]),
  ...LEADS.map((lead): [string, string] => [`${lead}ghp_${BODY}`, `${lead}[redacted]`]),
  ...AWKWARD.map(([text, kept]): [string, string] => [spell(text, BODY), kept]),
];
