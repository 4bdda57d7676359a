import { expect, test } from 'vitest';
import { redact } from '../../../../relay/effects/redaction/redact.ts';

/** `§` is the secret's place. It is a plain word, so that only its place can give it away. */
function expectRedacted(text) {
  const kept = text.replaceAll('§', '[redacted]');
  expect(redact(text.replaceAll('§', 'swordfish'))).toBe(kept);
  expect(redact(kept)).toBe(kept);
}

test.for([
  'twine upload -u me -p § dist/a',
  'python -m twine upload -p§ dist/a',
  'twine upload -u twine -p "§"',
  'poetry publish --build -p §',
  'poetry config pypi-token.pypi §',
  'uv publish -t §',
  'uv publish -p §',
  'pdm publish -P §',
  'hatch publish -a §',
  'dotnet nuget push a.nupkg -k § -s r.invalid',
  'dotnet.exe user-secrets set Db §',
  'nuget setapikey § -Source r.invalid',
  'npx @vscode/vsce@latest publish -p §',
  'ovsx publish --pat=§',
  'cargo login §',
  'npm publish --otp §',
  'helm registry login r.invalid -p §',
  'az keyvault secret set --name db --value §',
  'aws ssm put-parameter --name db --value §',
  'kubectl -n app create secret generic db --from-literal=§',
  'vault login §',
  'pulumi config set db § --secret',
  'mysqldump -u root -p§ app',
  'redis-cli -h db AUTH §',
  'rabbitmqctl add_user me §',
  'htpasswd -nb me § > users',
  '7z x -p§ a.7z',
  "ssh-keygen -t ed25519 -N '§'",
  'openssl enc -aes-256-cbc -k § -in a',
  'keytool -list -storepass §',
  'security add-generic-password -a me -w §',
  'echo § | docker login -u me --password-stdin',
  "printf '%s' '§' | gh auth login --with-token",
  'sudo -S true <<< §',
  'bash -c "twine upload -p §" && echo "done"',
  'I ran `twine upload -p §` and `ls -p a` after it.',
  'run(["uv","publish","-t","§"])',
])('redacts the argument in %j', expectRedacted);

test('a secret of joined parts goes whole', () => {
  expect(redact(`twine upload -p 'a b'"c d" dist/a`)).toBe('twine upload -p [redacted] dist/a');
  expect(redact("twine upload '-pa b' dist/a")).toBe("twine upload '-p[redacted]' dist/a");
});

test.for([
  '| DB_PASSWORD | § |',
  'Found: | DB_PASSWORD | § |',
  '| `DB_PASSWORD` | `§` | for the app |',
  '| **API key** | § |\r\n| Region | west |\r\n',
  '| Name | Where | Value |\n|---|---|---|\n| DB_PASSWORD | prod | § |\n| DB_HOST | prod | db |',
  '| User | Password |\n| --- | --- |\n| admin | § |\n| guest | § |',
  ' name  | password\n-------+---------\n admin | §\n(1 row)',
  '│ DB_PASSWORD │ § │',
  '`DB_PASSWORD` is set to `§`.',
  'DB_PASSWORD was changed to § today',
  'I set the `API_TOKEN` to "§".',
  'The password for the admin user is `§`.',
  'The `STRIPE_SECRET` variable defaults to `§`',
  '- `DB_PASSWORD` → `§`',
])('redacts the value in %j', expectRedacted);

test.for([
  'uv run -p 3.12 pytest -t a',
  'docker run -p 80:80 img',
  'dotnet build -p:Configuration=Release',
  'cargo publish -p core',
  'twine upload -p "$PYPI_PASSWORD" dist/a',
  'twine check dist/a && mkdir -p out',
  'pulumi config set region west',
  'cat a | grep password | sort',
  '| Variable | Purpose |\n|---|---|\n| DB_PASSWORD | Opens the database |\n| API_TOKEN | required |',
  '| Secret | Used by |\n|---|---|\n| NPM_TOKEN | the release job |',
  '| Model | Tokens |\n|---|---|\n| small | 120000 |',
  'The token is set to expire soon, and the password is hashed.',
  'The password is `DB_PASSWORD` in `.env`.',
  'Pass the token to `verify`.',
])('leaves %j alone', (text) => {
  expect(redact(text)).toBe(text);
});
