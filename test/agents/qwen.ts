// Runs the real Qwen Code on a throw-away machine, against a scripted chat-completions API, with a dummy key.
import { join } from 'node:path';
import { type Machine, run } from '../support/machine.ts';
import { startChatModel } from './chat-completions.ts';

const QWEN = join(import.meta.dirname, 'node_modules/@qwen-code/qwen-code/cli.js');

const QUIET = {
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: 'openai' } },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
};

/** One `qwen -p` to its end. The quiet settings are the system's defaults, so that the other files are the test's. */
export async function qwen(machine: Machine, script, { prompt = 'go', approval = 'yolo', args = [], env = {} } = {}) {
  const model = await startChatModel(script);
  try {
    const ended = await run([process.execPath, QWEN, '--approval-mode', approval, ...args, '-p', prompt], {
      cwd: machine.project,
      env: {
        ...machine.env,
        SHELL: '/bin/bash',
        NODE_COMPILE_CACHE: join(import.meta.dirname, 'node_modules/.cache'),
        QWEN_CODE_SYSTEM_DEFAULTS_PATH: machine.write('../qwen-defaults.json', JSON.stringify(QUIET)),
        QWEN_CODE_NO_RELAUNCH: 'true',
        QWEN_USAGE_STATISTICS_ENABLED: '0',
        QWEN_TELEMETRY_ENABLED: '0',
        OPENAI_BASE_URL: `${model.url}/v1`,
        OPENAI_API_KEY: 'dummy-key',
        OPENAI_MODEL: 'mock',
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
