import { expect, test } from 'vitest';
import { excerpt, redact } from '../../../../relay/effects/redaction/redact.ts';
import { HEAVY_TEXTS } from '../../../faults/heavy-inputs.ts';
import { BODY, LABELLED, LEADS, SHAPED, SPELT } from '../../../support/spelt-secrets.ts';

test.for(SPELT)('redacts %j, and a second pass changes nothing', ([text, kept]) => {
  expect(redact(text)).toBe(kept);
  expect(redact(kept)).toBe(kept);
});

test.for(SHAPED)('finds %s whatever stands before it', (token) => {
  expect(LEADS.map((lead) => redact(`${lead}${token} x`))).toEqual(LEADS.map((lead) => `${lead}[redacted] x`));
});

test('a labelled secret need not look random', () => {
  const kept = LABELLED.map((text) => redact(text.replaceAll('§', 'Hunter22')));
  expect(kept.filter((text) => text.includes('Hunter22'))).toEqual([]);
});

test.for([
  'git commit -m "Refresh the token"',
  'git commit -m "Check that the password is correct"',
  'mkdir -p src/token',
  'TOKEN=$GH_TOKEN make',
  'TOKEN="$(gh auth token)" PASSWORD=`pass show db` make',
  'echo "${TOKEN:+set} ${TOKEN:0:4}"',
  'git show 3f786850e387550fdab836ed7e6dc881de23001b',
  'git switch task-3f786850e387550fdab836ed7e6dc881de23001b',
  'cat disk-usage-report-for-december laughs_per_minute_by_each_author',
  'curl https://example.com:8443/a@b http://[::1]:80/@vite http://localhost:$PORT/@vite',
  'git clone ssh://git@example.com/a https://contoso@dev.invalid/a',
  'curl -b cookies.txt example.com | sort -u names',
  'curl example.com && docker run -u root img',
  'curl -u "$USER:$PASS" example.com',
  'docker run -v "$PWD":/w img',
  'GIT_CONFIG_KEY_0=core.hooksPath git commit',
  'grep "my token=" a.txt "b.txt"',
  'mysql -u root -p app',
  'kubectl get secret my-secret-v2',
  'grep "token=" a.txt "b.txt"',
  'PASS=0; PASS=$((PASS+1)); echo "PASS: all 12"',
  'PWD=/home/dev GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp.json TOKEN_FILE=a.txt CACHE_KEY=v1 make',
  "alias pwd='pwd -P'",
  'sort --key=2 a; docker login --password-stdin r.invalid',
  'sorted(rows, key=len); {"key": "name", "auth": "none", "author": "Ann1234567890abc"}',
  'if token == other:\n    return token',
  'interface A { token: string }',
  'usage: login <user> <password> [host]',
  'use secret::Store;',
  'monkey=banana bypass=cache1',
])('leaves %j alone', (text) => {
  expect(redact(text)).toBe(text);
});

test('redacts before it truncates', () => {
  expect(excerpt(`echo ghp_${BODY}`, 20)).toBe('echo [redacted]');
});

test('a secret after long text made to be slow is still redacted', () => {
  const leaking = HEAVY_TEXTS.filter((make) => redact(`${make(120_000)}\nghp_${BODY}`).includes(BODY));
  expect(leaking.map((make) => make(30))).toEqual([]);
});
