import { expect, test } from 'vitest';
import { excerpt, redact } from '../../../relay/engine/redact.ts';

const SECRET = 'Zq8xW3vN5tR7yU1iO9pA2sD4fG6hJ0kL';

test.for([
  `echo ghp_${SECRET}`,
  `echo sk-ant-api03-${SECRET}`,
  `echo eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.${SECRET}`,
  `PASSWORD=${SECRET} ./run`,
  `export AWS_SECRET_ACCESS_KEY="${SECRET} x"`,
  `{"api_key": "${SECRET}"}`,
  `tool --token ${SECRET}`,
  `tool --db-password=${SECRET}`,
  `curl -H 'Authorization: Bearer ${SECRET}' example.com`,
  `curl -H "X-Api-Key: ${SECRET}" example.com`,
  `curl -u me:${SECRET} example.com`,
  `curl 'example.com/?access_token=${SECRET}&x=1'`,
  `mysql -u root -p${SECRET}`,
  `psql postgres://app:${SECRET}@db/app`,
  `writes postgres:/app:${SECRET}@db/app`,
  `-----BEGIN OPENSSH PRIVATE KEY-----\n${SECRET}`,
])('redacts %j', (text) => {
  expect(redact(text)).toContain('[redacted]');
  expect(redact(text)).not.toContain(SECRET.slice(0, 8));
});

test.for([
  'git commit -m "Refresh the token"',
  'mkdir -p src/token',
  'TOKEN=$GH_TOKEN make',
  'git show 3f786850e387550fdab836ed7e6dc881de23001b',
  'curl https://example.com:8443/a@b',
  'kubectl get secret my-secret',
])('leaves %j alone', (text) => {
  expect(redact(text)).toBe(text);
});

test('redacts before it truncates', () => {
  expect(excerpt(`echo ghp_${SECRET}`, 20)).toBe('echo [redacted]');
});
