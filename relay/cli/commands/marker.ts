import type { Command } from 'commander';
import { prose } from '../../../schema/ops/common.ts';
import { MAX_NAME_LENGTH, MAX_TEXT_LENGTH } from '../../../schema/record.ts';
import { UserError } from '../../base/errors.ts';
import { servicesFor } from '../../hook/services.ts';
import type { ActionContext, Reply } from '../../ops/action-context.ts';
import { projectOf } from '../../ops/project.ts';
import { markerRow, markerSections, takeMarker } from '../../ops/snapshot/markers.ts';
import { type Marker, Markers } from '../../ops/snapshot/tables.ts';
import { currentDevice, currentWorld } from '../context.ts';
import { opAction } from '../op-action.ts';
import { type JsonFlag, jsonOption, parsedBy } from '../options.ts';
import { print, printJson, printJsonLines, printTable } from '../output.ts';

type Options = Pick<Marker, 'summary' | 'session'>;

async function create(context: ActionContext, name: string, options: Options): Promise<Reply> {
  const { device, store, world, now } = context;
  const session = options.session ?? (context.session || undefined);
  const services = servicesFor({ ...device, env: process.env, world, session: session ?? '' });
  const marker = await takeMarker({ services, world, now }, { name, session, summary: options.summary });
  store.tables(Markers).save(marker);
  return { lines: [`Saved marker ${marker.id}.`], data: marker };
}

const markers = (): Markers => currentDevice().store.get().tables(Markers);

function list({ json }: JsonFlag): void {
  const found = markers()
    .list({ project: projectOf(currentWorld()) })
    .reverse();
  if (json) printJsonLines(found);
  else printTable(found.map(markerRow), 'This project has no markers.');
}

function show(id: string | undefined, { json }: JsonFlag): void {
  const which = id ? { id: id.toLowerCase() } : { project: projectOf(currentWorld()) };
  const [marker] = markers().list(which, 1);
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
  const creating = command
    .command('create')
    .description('save the branch, changes, task, todos, plan and gotchas')
    .argument('[name]', 'what to call it', parsedBy(prose(MAX_NAME_LENGTH)), 'marker')
    .option('--summary <text>', 'where the work stands, in words', parsedBy(prose(MAX_TEXT_LENGTH)))
    .option('--session <id>', 'the session that it belongs to (default: the one that runs this)');
  opAction<Options>(creating, (context, _, options) => create(context, creating.processedArgs[0], options));
  command
    .command('show')
    .description('print a marker in full')
    .argument('[id]', "which one (default: this project's newest)")
    .addOption(jsonOption())
    .action(show);
}
