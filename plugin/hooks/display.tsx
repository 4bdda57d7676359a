// The band above the prompt and the /holdgate pane. Holdgate chooses the words, and this only draws them.
import type { EngineInterface, On } from 'claude-code';
import { socketIn, wiredHome } from './ownership.ts';

const PANE = 'holdgate';
const REFRESH_MS = 3000;
const COLORS = { good: 'success', warning: 'warning', bad: 'error', plain: undefined } as const;

interface Segment {
  text: string;
  tone: keyof typeof COLORS;
}

/** What `holdgate statusline --json --details` prints. */
interface View {
  band: Segment[];
  status?: [label: string, text: string][];
  rejects?: { heading: Segment; detail: string; reason: string }[];
}

const NOT_INSTALLED: View = { band: [{ text: 'not set up: run `holdgate install`', tone: 'bad' }] };

let band: Segment[] = [];
let pane: View | undefined;

async function findHome($: EngineInterface): Promise<string> {
  const wired =
    wiredHome(await $.settings.read({ source: 'user' })) ?? wiredHome(await $.settings.read({ source: 'local' }));
  return wired ?? ((await $.env.get('HOLDGATE_HOME')) || `${await $.env.get('HOME')}/.holdgate`);
}

async function runStatusline($: EngineInterface, ...flags: string[]): Promise<View> {
  const stdin = JSON.stringify({
    session_id: await $.session.id(),
    workspace: { project_dir: await $.session.root() },
  });
  const roots = [wiredHome(await $.settings.read({ source: 'policy' })), await findHome($)].filter(Boolean);
  for (const command of [...roots.map((root) => `${root}/bin/holdgate`), 'holdgate']) {
    const result = await $.process.run([command, 'statusline', '--json', ...flags], { stdin }).catch(() => undefined);
    if (result?.exitCode === 0) return JSON.parse(result.stdout);
  }
  return NOT_INSTALLED;
}

async function askRelay($: EngineInterface): Promise<Segment[] | undefined> {
  const where = {
    session: await $.session.id(),
    project: await $.session.root(),
    config: await $.env.get('CLAUDE_CONFIG_DIR'),
  };
  const init = {
    method: 'POST',
    body: JSON.stringify(where),
    socketPath: socketIn(await findHome($)),
    timeoutMs: 2000,
  };
  const response = await $.http.fetch('http://relay/band', init).catch(() => undefined);
  return response?.ok ? JSON.parse(response.text) : undefined;
}

async function loadPane($: EngineInterface): Promise<void> {
  pane = await runStatusline($, '--details');
  $.ui.invalidate('ui.render');
}

/** A relay that has gone idle changes nothing, so the timer leaves the band as it is and starts no process. */
async function refresh($: EngineInterface, mayRun: boolean): Promise<void> {
  const fresh = (await askRelay($)) ?? (mayRun ? (await runStatusline($)).band : band);
  if (JSON.stringify(fresh) === JSON.stringify(band)) return;
  band = fresh;
  $.ui.invalidate('ui.render');
  if (pane) await loadPane($);
}

export function registerDisplay(on: On): void {
  on('session.start', { isInteractive: true }, async ($, e, next) => {
    await $.command.register({
      name: PANE,
      description: "Show Holdgate's status and what it refused",
      immediate: true,
    });
    // A band that cannot be fetched stays as it was.
    $.clock.after(0, () => refresh($, true).catch(() => undefined));
    $.clock.every(REFRESH_MS, () => refresh($, false).catch(() => undefined));
    return next(e);
  });

  on('command.run', { command: PANE }, async ($) => {
    await loadPane($);
    await $.ui.open({ id: PANE, title: 'Holdgate', focus: true, closeOnEscape: true, rows: 22, columns: 64 });
    return {};
  });

  on('ui.close', { id: PANE }, (_$, e, next) => {
    pane = undefined;
    return next(e);
  });

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    if (e.props.hasSurvey || band.length === 0) return next(e);
    const { Text } = $.ui.resolve(e);
    const parts = band.flatMap(({ text, tone }, index) => [
      <Text dimColor>{index === 0 ? ' ' : ' · '}</Text>,
      <Text color={COLORS[tone]} dimColor={tone === 'plain'}>
        {text}
      </Text>,
    ]);
    return (
      <Text>
        <Text bold>Holdgate</Text>
        {parts}
      </Text>
    );
  });

  on('ui.render', { component: 'Pane', requestId: PANE }, ($, e) => {
    const { Box, Text } = $.ui.resolve(e);
    const { status = [['Problem', NOT_INSTALLED.band[0]?.text]], rejects = [] } = pane ?? {};
    return (
      <Box flexDirection="column" paddingX={1}>
        <Text bold>Holdgate</Text>
        {status.map(([label, text]) => (
          <Box>
            <Box width={9} flexShrink={0}>
              <Text dimColor>{label}</Text>
            </Box>
            <Text color={label === 'Problem' ? COLORS.warning : undefined}>{text}</Text>
          </Box>
        ))}
        <Box marginTop={1}>
          <Text bold>{rejects.length > 0 ? 'In this session, newest first' : 'Nothing refused in this session'}</Text>
        </Box>
        {rejects.map(({ heading, detail, reason }) => (
          <Box flexDirection="column" marginBottom={1}>
            <Text color={COLORS[heading.tone]}>{heading.text}</Text>
            <Text wrap="truncate-end">{detail}</Text>
            <Text dimColor>{reason}</Text>
          </Box>
        ))}
      </Box>
    );
  });
}
