import type { Command } from 'commander';
import { prose } from '../../../schema/ops/common.ts';
import { MAX_NAME_LENGTH, MAX_TEXT_LENGTH } from '../../../schema/record.ts';
import { createLayerLoader } from '../../agents/policy.ts';
import { UserError } from '../../base/errors.ts';
import { servicesFor } from '../../hook/services.ts';
import { callerOf } from '../../ops/caller.ts';
import { projectOf } from '../../ops/project.ts';
import { markerRow, markerSections, takeMarker } from '../../ops/snapshot/markers.ts';
import { currentDevice, currentWorld, inheritedSession } from '../context.ts';
import { type JsonFlag, jsonOption, parsedBy } from '../options.ts';
import { print, printJson, printJsonLines, printTable } from '../output.ts';

interface CreateOptions extends JsonFlag {
  summary?: string;
  session?: string;
}

async function create(name: string, options: CreateOptions): Promise<void> {
  const { summary, json } = options;
  const { home, store, now } = currentDevice();
  const call = { name: 'marker', given: process.argv.slice(3) };
  const session = options.session ?? (callerOf(store.get(), call, inheritedSession(), now()).session || undefined);
  const world = currentWorld();
  const services = servicesFor({ home, store, env: process.env, world, session: session ?? '' });
  // The policies are loaded first, because they name secrets to redact.
  await createLayerLoader(home).load([]);
  const marker = await takeMarker({ services, world, now: now() }, { name, session, summary });
  store.get().markers.save(marker);
  if (json) printJson(marker);
  else print(`Saved marker ${marker.id}.`);
}

function list({ json }: JsonFlag): void {
  const found = currentDevice()
    .store.get()
    .markers.list({ project: projectOf(currentWorld()) })
    .reverse();
  if (json) printJsonLines(found);
  else printTable(found.map(markerRow), 'This project has no markers.');
}

function show(id: string | undefined, { json }: JsonFlag): void {
  const which = id ? { id: id.toLowerCase() } : { project: projectOf(currentWorld()) };
  const [marker] = currentDevice().store.get().markers.list(which, 1);
  if (!marker)
    throw new UserError(`There is no marker ${id ?? 'in this project'}. \`holdgate marker list\` shows them.`);
  if (json) printJson(marker);
  else print([markerRow(marker).join('  '), ...markerSections(marker)].join('\n\n'));
}

export function define(command: Command): void {
  command.description('save and list markers of where the work stands');
  command
    .command('list', { isDefault: true })
    .description("list this project's markers, oldest first")
    .addOption(jsonOption('JSON Lines'))
    .action(list);
  command
    .command('create')
    .description('save the branch, changes, task, todos, plan and gotchas')
    .argument('[name]', 'what to call it', parsedBy(prose(MAX_NAME_LENGTH)), 'marker')
    .option('--summary <text>', 'where the work stands, in words', parsedBy(prose(MAX_TEXT_LENGTH)))
    .option('--session <id>', 'the session that it belongs to (default: the one that runs this)')
    .addOption(jsonOption())
    .action(create);
  command
    .command('show')
    .description('print a marker in full')
    .argument('[id]', "which one (default: this project's newest)")
    .addOption(jsonOption())
    .action(show);
}
