import type { Dialect } from '../tokens.ts';

/** What a library function does with its arguments. */
export type CallEffect =
  | 'open' // path, mode
  | 'perl-open' // handle, mode and path
  | 'read'
  | 'write'
  | 'delete'
  | 'delete-tree'
  | 'mkdir'
  | 'rmdir'
  | 'copy'
  | 'move'
  | 'run' // a shell line, or words
  | 'evaluate' // code in the same language
  | 'fetch'
  | 'chdir'
  // These only give a value.
  | 'join'
  | 'same'
  | 'dirname'
  | 'expand'
  | 'new-temp'
  | 'glob';

type Calls = Partial<Record<CallEffect, string>>;

/** A name with a dot must be reached through that module. One without may be reached through any. */
export const calls: Readonly<Record<Exclude<Dialect, 'awk'>, Calls>> = {
  perl: {
    'perl-open': 'open',
    read: 'read_file',
    write: 'write_file',
    delete: 'unlink',
    'delete-tree': 'rmtree remove_tree',
    mkdir: 'mkdir make_path',
    rmdir: 'rmdir',
    copy: 'copy',
    move: 'rename move',
    run: 'system exec',
    chdir: 'chdir',
    glob: 'glob',
    join: 'catfile catdir',
    dirname: 'dirname',
    'new-temp': 'tempdir',
    fetch: 'get getstore',
  },
  ruby: {
    open: 'open File.open File.new',
    read: 'File.read File.readlines File.foreach File.binread IO.read IO.readlines',
    write: 'File.write File.binwrite IO.write FileUtils.touch',
    delete: 'File.delete File.unlink FileUtils.rm FileUtils.rm_f',
    'delete-tree': 'rm_rf rm_r remove_dir remove_entry',
    mkdir: 'Dir.mkdir mkdir_p',
    copy: 'FileUtils.cp cp_r',
    move: 'File.rename FileUtils.mv',
    run: 'system exec spawn IO.popen Open3.capture2 Open3.capture3',
    chdir: 'Dir.chdir',
    join: 'File.join',
    expand: 'expand_path',
    dirname: 'File.dirname',
    same: 'URI URI.parse',
    'new-temp': 'mktmpdir',
    fetch: 'HTTP.get HTTP.get_response HTTP.post HTTP.post_form URI.open',
    evaluate: 'eval',
    glob: 'Dir.glob',
  },
  php: {
    open: 'fopen',
    read: 'file_get_contents readfile file',
    write: 'file_put_contents touch',
    delete: 'unlink',
    mkdir: 'mkdir',
    rmdir: 'rmdir',
    copy: 'copy',
    move: 'rename',
    run: 'system exec shell_exec passthru',
    dirname: 'dirname',
    same: 'realpath',
    glob: 'glob',
    fetch: 'curl_init',
    evaluate: 'eval',
    chdir: 'chdir',
  },
};
