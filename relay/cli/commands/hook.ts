import { randomUUID } from 'node:crypto';
import type { Command } from 'commander';
import { Id } from '../../../schema/common.ts';
import type { Agent } from '../../agents/agent.ts';
import { AGENTS } from '../../agents/index.ts';
import { messageOf } from '../../base/errors.ts';
import { lazy } from '../../base/lazy.ts';
import { MAX_EVENT_BYTES } from '../../hook/event-limits.ts';
import { HookHandler } from '../../hook/handler.ts';
import { spawnRelayOnce } from '../../hook/spawn.ts';
import { fileStamp } from '../../host/files.ts';
import { currentHome, type Home } from '../../host/home.ts';
import { currentInstallation } from '../../host/installation.ts';
import { createLog } from '../../host/log.ts';
import { hasRelay } from '../../host/relay-files.ts';
import { OP_TABLES, OPS } from '../../ops/index.ts';
import { isManaged } from '../../policy/managed-enrolment.ts';
import { pruneWhenDue, StoreHandle } from '../../store/store-handle.ts';
import { agentOption, parsedBy } from '../options.ts';

const BUSY_TIMEOUT_MS = 500;
/** Other hooks may be waiting for the relay, so a slow check does not hold up its start for longer than this. */
const START_RELAY_MS = 300;

interface Options {
  agent: string;
  event?: string;
  op?: string;
  callId?: string;
}

/** Reads all of stdin, so that the agent never sees a broken pipe. It stops storing once it is over the size limit. */
async function readPayload(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    if (size <= MAX_EVENT_BYTES) chunks.push(chunk);
    size += chunk.length;
  }
  return Buffer.concat(chunks);
}

/**
 * The launcher passes a call id, and runs this command only when no relay answered, so it always wants one started.
 * Other callers need a relay only on a machine in a fleet, where it pulls releases and pushes records.
 */
function wantsRelay(home: Home, { callId }: Options): boolean {
  if (process.env.HOLDGATE_NO_RELAY) return false;
  return callId !== undefined || ((fileStamp(home.enrolment) !== '' || isManaged(home)) && !hasRelay(home));
}

async function hook(options: Options): Promise<void> {
  const home = currentHome();
  const log = createLog(home.log);
  const store = new StoreHandle(home, BUSY_TIMEOUT_MS);
  const chosen = options.op === undefined ? { ops: OPS } : (await import('../one-op.ts')).oneOp(options.op);
  const startRelay = lazy(() => {
    try {
      if (wantsRelay(home, options)) spawnRelayOnce(home, currentInstallation());
    } catch (error) {
      log(`The relay cannot be started: ${messageOf(error)}`);
    }
    return true;
  });
  setTimeout(startRelay, START_RELAY_MS).unref();
  const { answer } = await new HookHandler({ home, store, ...chosen, now: Date.now, log }).handle({
    adapter: AGENTS.get(options.agent) as Agent,
    wiredFor: options.event || undefined,
    callId: options.callId ?? randomUUID(),
    cwd: '.',
    env: process.env,
    payload: await readPayload(),
  });
  process.stdout.write(`${answer}\n`);
  pruneWhenDue(store, log, OP_TABLES);
  startRelay();
}

export function define(command: Command): void {
  command
    .description('answer one hook event from stdin, in this process')
    .addOption(agentOption(AGENTS.keys()))
    .option('--event <name>', 'the event, for when the payload does not say')
    .option('--op <name>', "run only this op and no rules, with the policy's settings for it or else its defaults")
    .option('--call-id <id>', 'an event handled twice under one id counts once', parsedBy(Id))
    .action(hook);
}
