// Runs inside the agent, on Bun or Node. It asks the resident relay as the launcher does, and failing that the launcher.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { homedir } from 'node:os';
import { attempt } from '../../base/errors.ts';
import { type Home, homeAt } from '../../host/home.ts';

/** A relay at work sends interim answers, so this much silence means that it has stopped. */
const SILENCE_MS = 2000;

/** What the launcher would know. It is written at the top of the plugin's file. */
export interface Setup {
  launcher: string;
  /** Left out in a managed install, which serves each user from their own home. */
  home?: string;
  variables: readonly string[];
  limitMs: number;
}

export interface Payload {
  hook_event_name: string;
  session_id: string;
  cwd: string;
  [field: string]: unknown;
}

/** The relay answers a plugin in the format of Claude Code's hooks. */
export interface Answer {
  reason?: string;
  systemMessage?: string;
  hookSpecificOutput?: {
    permissionDecision?: 'deny' | 'ask';
    permissionDecisionReason?: string;
    additionalContext?: string;
    updatedToolOutput?: unknown;
  };
}

interface Call {
  agent: string;
  event: string;
  /** The relay and the launcher are given the same id, so an event that both see counts once. */
  id: string;
  json: string;
  signal: AbortSignal;
}

function addressOf(home: Home): { port: number; token: string; proof: string } {
  const [first = '', second = ''] = readFileSync(home.address, 'utf8').split('\n');
  const [, port, token, proof] = first.split(' ');
  const [mount = ''] = second.split(' ');
  // A relay in another container sees other files.
  const isForeign = /^\d/.test(mount) && !readFileSync('/proc/self/mountinfo', 'utf8').startsWith(`${mount} `);
  if (!token || !proof || isForeign) throw new Error('No relay serves this process.');
  return { port: Number(port), token, proof };
}

/** The event is sent only once the listener has shown the relay's secret. */
function askRelay(home: Home, { variables }: Setup, { agent, event, id, json, signal }: Call): Promise<Answer> {
  return new Promise<string>((resolve, reject) => {
    const { port, token, proof } = addressOf(home);
    const env = variables.map((name) => `${name}=${process.env[name] ?? ''}`);
    const fields = [`agent=${agent}`, `wired_for=${event}`, `call_id=${id}`, ...env];
    const body = Buffer.from(`${fields.join('\0')}\0${json}`);
    const greeting = `HTTP/1.1 100 ${proof}\r\n`;
    let received = '';
    let isSent = false;
    const socket = connect({ host: '127.0.0.1', port, noDelay: true }).setEncoding('utf8');
    const giveUp = (): void => void socket.destroy(new Error('The relay did not answer.'));
    signal.addEventListener('abort', giveUp);
    socket.setTimeout(SILENCE_MS, giveUp).on('error', reject);
    socket.on('data', (text: string) => {
      received += text;
      if (isSent || received.length < greeting.length) return;
      if (!received.startsWith(greeting)) return giveUp();
      isSent = true;
      socket.write(body);
    });
    socket.on('close', () => resolve(/HTTP\/1\.1 200 OK\r\n\r\n([^\n]*)\n$/.exec(received)?.[1] ?? ''));
    const headers = `Authorization: Bearer ${token}\r\nExpect: 100-continue\r\nContent-Length: ${body.length}`;
    socket.write(`POST /hook HTTP/1.1\r\n${headers}\r\nConnection: close\r\n\r\n`);
  }).then(JSON.parse);
}

function askLauncher({ launcher }: Setup, { agent, event, id, json, signal }: Call): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const options = { cwd: '/', signal, maxBuffer: Number.POSITIVE_INFINITY };
    const child = execFile(launcher, [agent, event, id], options, (error, stdout) => {
      // A refusal ends with status 2, so the answer counts whatever the status.
      const answer = attempt((): Answer => JSON.parse(stdout));
      if (answer) resolve(answer);
      else reject(error);
    });
    child.stdin?.on('error', reject).end(json);
  });
}

/** With no answer at all, a tool call is refused unless every policy's `on_error` allows it. */
function afterFailure(home: Home, event: string): Answer {
  const choices = Object.values(home.onError).flatMap((path) => attempt(() => readFileSync(path, 'utf8')) ?? []);
  if (event !== 'PreToolUse' || choices.every((choice) => choice.trim() === 'allow')) {
    return { systemMessage: 'Holdgate gave no answer, so no rule was applied. Run `holdgate doctor`.' };
  }
  const reason = 'Refused by Holdgate: it failed while checking this call. The user can run `holdgate doctor`.';
  return { hookSpecificOutput: { permissionDecision: 'deny', permissionDecisionReason: reason } };
}

/** Never rejects, and answers within the setup's time limit. */
export async function askHoldgate(setup: Setup, agent: string, payload: Payload): Promise<Answer> {
  const home = homeAt(setup.home ?? `${homedir()}/.holdgate`);
  const event = payload.hook_event_name;
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), setup.limitMs);
  try {
    const call = { agent, event, id: randomUUID(), json: JSON.stringify(payload), signal: limit.signal };
    return await askRelay(home, setup, call).catch(() => askLauncher(setup, call));
  } catch {
    return afterFailure(home, event);
  } finally {
    clearTimeout(timer);
  }
}
