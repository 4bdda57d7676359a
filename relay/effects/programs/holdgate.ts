import type { Programs } from './row.ts';

/** Holdgate's own commands, so that rules can guard them and judge what `holdgate run` runs. */
export const holdgate: Programs = {
  'holdgate holdgate.js': {
    options: '--json -h|--help --agent= --scope= --dry-run',
    subcommands: {
      run: { options: '--gear= --stage=', operands: 'command' },
      gate: { optionsFirst: true },
      explain: { optionsFirst: true },
      install: {},
      uninstall: {},
      join: { options: '--owner= --install' },
      leave: {},
      trust: {},
      override: {},
      policy: { subcommands: { check: {}, test: {}, use: {}, backtest: {}, publish: {} } },
      relay: { subcommands: { start: {}, stop: {} } },
      exception: { subcommands: { request: {}, list: {}, grant: {}, refuse: {} } },
      fleet: {},
    },
  },
};
