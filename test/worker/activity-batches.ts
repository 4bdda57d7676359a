// Batches of activity for tests.
import { randomHex } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';

let seq = 0;

export const toolCall = (at, fields = {}) => ({
  ...{ ts: timestamp(at), seq: ++seq, session: 's1', agent: 'claude-code', actor: 'lead' },
  ...{ repo: 'github.com/example/shop', tool: 'Bash', verdict: 'allowed', ...fields },
});

export const batchOf = (...entries) => ({ id: randomHex(16), format: 1, entries });

export const seqsOf = (calls) => calls.map(({ seq }) => seq).sort((a, b) => a - b);

export const send = (device, batch) => device.call('POST', '/device/activity', batch);
