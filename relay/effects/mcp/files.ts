// Servers for files and editors: the reference filesystem server, Desktop Commander, Serena, JetBrains and their kin.
import type { Action } from '../call.ts';
import { changesInPatch } from '../special/apply-patch.ts';
import {
  hasField,
  type Input,
  isSet,
  likeCommand,
  pathsIn,
  reads,
  type ToolRow,
  type ToolRows,
  textIn,
  textsIn,
  writes,
} from './fields.ts';

const PATH = `path paths file_path file_paths file filename files files.path files.file_path relative_path
  path_in_project target_file absolute_path`;
const FOLDER = `${PATH} dir directory dir_path directory_path folder folder_path`;
const SOURCE = 'source source_path src from old_path path';
const TARGET = 'destination destination_path dest dst to new_path target target_path';
const CONTENT = `content contents text data body repl new_string new_str new_text new_content file_text code_edit
  edits.new_text edits.new_string edits.replace files.content files.patches.contents patches.contents`;

/** With one of these, a path is in a hosted repository, a bucket or another machine. */
const ELSEWHERE = `owner repo repository repo_slug repo_id project_id commit_message bucket bucket_name container
  container_id container_name sandbox_id host hostname connection_id pod drive_id site_id vault`;

const local =
  (row: ToolRow): ToolRow =>
  (input) =>
    hasField(input, ELSEWHERE) ? [] : row(input);

/** JetBrains names the project beside a path within it. */
function located(input: Input, actions: Action[]): Action[] {
  const root = textIn(input, 'project_path');
  const isRelative = (path: string): boolean => !/^[/~]/.test(path);
  return actions.map((one) =>
    root && 'path' in one && isRelative(one.path) ? { ...one, path: `${root}/${one.path}` } : one,
  );
}

function read(input: Input): Action[] {
  const isUrl = (path: string): boolean => /^https?:\/\//i.test(path);
  const actions = pathsIn(input, PATH).map(
    (path): Action => (isUrl(path) ? { kind: 'fetch', url: path } : { kind: 'read', path }),
  );
  return located(input, actions);
}

const write = (input: Input, keepsRest: boolean): Action[] =>
  located(input, writes(input, PATH, textsIn(input, CONTENT).join('\n'))).map((one) => ({ ...one, keepsRest }));

/** An edit that is only tried answers with a diff, which shows the lines around it. */
const edit = (input: Input): Action[] => (isSet(input, 'dry_run') ? read(input) : write(input, true));

const transfer =
  (...command: string[]): ToolRow =>
  (input) => {
    const [[source], [target]] = [pathsIn(input, SOURCE), pathsIn(input, TARGET)];
    return source && target ? likeCommand(...command, '--', source, target) : [];
  };

function search(input: Input): Action[] {
  const path = pathsIn(input, `${FOLDER} directory_to_search`)[0];
  const glob = textIn(input, 'file_pattern file_mask paths_include_glob include glob');
  return path || glob ? [{ kind: 'search', path: path ?? '.', ...(glob && { glob }) }] : [];
}

function patch(input: Input): Action[] {
  const changes = changesInPatch(textIn(input, 'patch input') ?? '');
  const actions = changes.map(
    ({ path, isDeleted, added }): Action =>
      isDeleted ? { kind: 'delete', path } : { kind: 'write', path, content: added.join('\n') },
  );
  return actions.length > 0 ? actions : edit(input);
}

const rows: ToolRows = {
  [`read read_file read_files read_text_file read_media_file read_multiple_files read_file_lines view_file cat_file
    head_file tail_file get_file_text_by_path get_text_file_contents get_file_content get_file_contents read_file_code
    read_pdf read_image`]: read,
  [`write write_file write_files write_text_file write_multiple_files create_file create_new_file create_text_file
    create_new_file_with_text save_file write_to_file write_pdf create_file_code`]: (input) =>
    write(input, textIn(input, 'mode') === 'append' || isSet(input, 'append')),
  'append_file append_to_file append_text_file_contents': edit,
  [`edit edit_file edit_files multi_edit edit_block modify_file update_file patch_file str_replace replace_in_file
    search_and_replace search_replace replace_text_in_file replace_file_text_by_path replace_specific_text
    reformat_file replace_content replace_regex replace_lines replace_lines_code delete_lines insert_at_line
    insert_lines replace_symbol_body insert_after_symbol insert_before_symbol edit_text_file_contents
    patch_text_file_contents insert_text_file_contents delete_text_file_contents edit_file_lines apply_diff`]: edit,
  apply_patch: patch,
  'text_editor str_replace_editor str_replace_based_edit_tool': (input) =>
    textIn(input, 'command') === 'view' ? read(input) : write(input, textIn(input, 'command') !== 'create'),
  [`delete_file delete_files delete_multiple_files remove_file delete_directory remove_directory delete_folder
    remove_folder delete_dir remove_dir delete_path remove_path delete rm`]: (input) =>
    pathsIn(input, FOLDER).map((path) => ({ kind: 'delete', path })),
  'move_file move_directory rename_file move_path move rename mv': transfer('mv'),
  'copy_file copy_directory copy_path copy cp': transfer('cp', '-r'),
  'create_directory create_folder make_directory mkdir': (input) =>
    pathsIn(input, FOLDER).flatMap((path) => likeCommand('mkdir', '-p', '--', path)),
  [`grep grep_files search_code search_content search_file_content search_within_files search_in_files_by_text
    search_in_files_by_regex search_for_pattern`]: search,
  // Desktop Commander looks only at names unless it is told otherwise.
  start_search: (input) => (textIn(input, 'search_type') === 'content' ? search(input) : []),
};

export const fileTools: ToolRows = Object.fromEntries(Object.entries(rows).map(([names, row]) => [names, local(row)]));

/** What goes to a service is read here first, wherever it is going. */
export const uploadTools: ToolRows = {
  'upload upload_file upload_files file_upload upload_attachment attach_file send_file': (input) =>
    reads(
      input,
      hasField(input, 'local_path')
        ? 'local_path'
        : hasField(input, 'content')
          ? 'file_path'
          : 'path paths file_path file_paths file files',
    ),
  'download_file download': (input) => [
    ...textsIn(input, 'url').map((url): Action => ({ kind: 'fetch', url })),
    ...writes(input, `local_path save_path output_path${hasField(input, 'url') ? ' path destination' : ''}`),
  ],
};
