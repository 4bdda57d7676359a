// Runs the real Gemini CLI on a throw-away machine, against a scripted Gemini API, with a dummy key.
import { join } from 'node:path';
import { type Machine, run } from '../support/machine.ts';
import { startScriptedServer } from './loopback.ts';

const GEMINI = join(import.meta.dirname, 'node_modules/.bin/gemini');

const SETTINGS = '../.gemini/settings.json';

const QUIET = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  tools: { useRipgrep: false },
};

const partOf = ({ type, text, name, input }) => (type === 'text' ? { text } : { functionCall: { name, args: input } });

const GENERATE = {
  laneOf(path, { contents }, keys) {
    if (!path.includes(':streamGenerateContent')) return undefined;
    const told = JSON.stringify(
      contents.flatMap(({ role, parts }) => (role === 'user' ? parts.map(({ text }) => text) : [])),
    );
    return keys.find((key) => told.includes(key)) ?? 'lead';
  },
  encode: (blocks) => [
    { candidates: [{ content: { role: 'model', parts: blocks.map(partOf) }, finishReason: 'STOP' }] },
  ],
};

/** Makes Gemini quiet and trusts the project. It heeds a system file only if root owns it, so this goes in the user's. */
export function prepareGemini(machine: Machine) {
  const own = machine.has(SETTINGS) ? JSON.parse(machine.read(SETTINGS)) : {};
  machine.write(SETTINGS, JSON.stringify({ ...own, ...QUIET }));
  machine.write('../.gemini/trustedFolders.json', JSON.stringify({ [machine.project]: 'TRUST_FOLDER' }));
}

/** One `gemini -p` to its end. */
export async function gemini(machine: Machine, script, { prompt = 'go', args = [], env = {} } = {}) {
  if (!machine.read(SETTINGS).includes('usageStatisticsEnabled')) throw new Error('Call prepareGemini first.');
  const model = await startScriptedServer(script, GENERATE);
  try {
    const ended = await run([GEMINI, '-p', prompt, '--model', 'gemini-2.5-pro', '--approval-mode', 'yolo', ...args], {
      cwd: machine.project,
      env: {
        ...machine.env,
        GEMINI_API_KEY: 'dummy-key',
        GOOGLE_GEMINI_BASE_URL: model.url,
        NODE_COMPILE_CACHE: join(import.meta.dirname, 'node_modules/.cache'),
        GEMINI_CLI_NO_RELAUNCH: 'true',
        ...env,
      },
      timeout: 90_000,
      killSignal: 'SIGKILL',
    });
    return { ...ended, requests: model.requests };
  } finally {
    await model.close();
  }
}
