import { text } from 'node:stream/consumers';
import { styleText } from 'node:util';
import type { Command } from 'commander';
import * as v from 'valibot';
import type { RejectBody } from '../../../schema/record.ts';
import { OptionalText } from '../../agents/formats/payload.ts';
import { createLayerLoader } from '../../agents/policy.ts';
import { oneLine, printable } from '../../base/text.ts';
import { type Segment, type StatusLineQuery, statusLineOf } from '../../daemon/status-line.ts';
import { gatherStatus } from '../../setup/diagnosis/status.ts';
import type { Device } from '../../store/device.ts';
import { currentDevice, currentPlace } from '../context.ts';
import { type JsonFlag, jsonOption } from '../options.ts';
import { printJson } from '../output.ts';
import { rowsOf } from './status.ts';

const SHOWN_REJECTS = 20;
const STYLES = { good: 'green', plain: 'dim', warning: 'yellow', bad: 'red' } as const;

/** What Claude Code sends to a status line. A line without the session's count is better than none. */
const Input = v.fallback(
  v.pipe(
    v.string(),
    v.parseJson(),
    v.object({ session_id: OptionalText, workspace: v.optional(v.object({ project_dir: OptionalText })) }),
  ),
  { session_id: undefined },
);

const clean = (raw: string): string => printable(oneLine(raw));

function describeReject({
  ts,
  action,
  suppressed,
  rule,
  op,
  tool,
  event,
  evidence,
  reason,
  count = 1,
}: RejectBody & { ts: string }) {
  const time = new Date(ts).toTimeString().slice(0, 5);
  const heading: Segment = {
    text: clean(
      `${time} ${suppressed ? `would ${action}` : action} · ${rule ?? op} · ${tool ?? event}${count > 1 ? ` · ${count} times` : ''}`,
    ),
    tone: action === 'deny' && !suppressed ? 'bad' : 'warning',
  };
  return { heading, detail: clean(evidence), reason: clean(reason) };
}

async function detailsOf(device: Device, { session, project }: StatusLineQuery): Promise<object> {
  const status = await gatherStatus(device, { ...currentPlace(), project });
  const records =
    session && status.problems.length === 0
      ? device.store.complete().records.list({ kind: 'reject', session, limit: SHOWN_REJECTS })
      : [];
  return {
    status: rowsOf(status).map((row) => row.map(clean)),
    rejects: records.reverse().flatMap(({ record }) => (record.kind === 'reject' ? [describeReject(record)] : [])),
  };
}

async function statusline({ json, details }: JsonFlag & { details?: boolean }): Promise<void> {
  const { session_id: session, workspace } = v.parse(Input, process.stdin.isTTY ? '' : await text(process.stdin));
  const query = {
    session,
    project: workspace?.project_dir ?? currentPlace().project,
    config: process.env.CLAUDE_CONFIG_DIR,
  };
  const device = currentDevice();
  const band = await statusLineOf(device, createLayerLoader(device.home), query);
  if (json || details) return printJson({ band, ...(details && (await detailsOf(device, query))) });
  // Claude Code reads the line from a pipe, and draws its colours.
  const paint = (style: Parameters<typeof styleText>[0], words: string): string =>
    process.env.NO_COLOR ? words : styleText(style, words, { validateStream: false });
  const parts = band.map((segment) => paint(STYLES[segment.tone], clean(segment.text)));
  process.stdout.write(`${paint('bold', 'Holdgate')} ${parts.join(paint('dim', ' · '))}\n`);
}

export function define(command: Command): void {
  command
    .description("print the mode, release, refusals and sync in one line, for Claude Code's status line")
    .addOption(jsonOption())
    .option('--details', "as JSON, with the status and the session's rejects that the /holdgate pane shows")
    .action(statusline);
}
