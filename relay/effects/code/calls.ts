import type { Dialect } from './tokens.ts';

/** What a library function does with its arguments. For a method of `Path`, the object is the first. */
export type CallEffect =
  | 'open' // path, mode
  | 'perl-open' // handle, mode and path
  | 'read'
  | 'write'
  | 'delete' // recursive if an option says so
  | 'delete-each'
  | 'delete-tree'
  | 'mkdir'
  | 'rmdir'
  | 'metadata'
  | 'copy'
  | 'move'
  | 'run' // a shell line, or a list of words
  | 'spawn' // a program, then a list of words
  | 'evaluate' // code in the same language
  | 'fetch'
  | 'download' // URL, path
  | 'chdir'
  // These only give a value.
  | 'path'
  | 'join'
  | 'same'
  | 'expand-home'
  | 'home'
  | 'cwd'
  | 'temp'
  | 'new-temp'
  | 'glob'
  | 'entry' // of a folder, when a loop goes through it
  | 'entry-name'
  | 'module';

type Calls = Partial<Record<CallEffect, string>>;

/** A name with a dot must be reached through that module. One without may be reached through any. */
export const calls: Readonly<Record<Exclude<Dialect, 'awk'>, Calls>> = {
  python: {
    open: 'open io.open codecs.open gzip.open Path.open',
    read: 'Path.read_text Path.read_bytes read_csv read_json dotenv_values',
    write: 'Path.write_text Path.write_bytes Path.touch os.truncate to_csv savefig',
    delete: 'os.remove os.unlink Path.unlink',
    'delete-tree': 'rmtree',
    mkdir: 'os.mkdir makedirs Path.mkdir',
    rmdir: 'os.rmdir os.removedirs Path.rmdir',
    metadata: 'os.chmod os.chown Path.chmod',
    copy: 'shutil.copy copy2 copyfile copytree',
    move: 'shutil.move os.rename os.replace Path.rename Path.replace',
    run: 'os.system os.popen subprocess.run subprocess.call check_call check_output getoutput Popen',
    fetch: 'urlopen requests.get requests.post requests.put requests.delete httpx.get httpx.post',
    evaluate: 'exec',
    download: 'urlretrieve',
    chdir: 'os.chdir',
    path: 'Path PosixPath Path.joinpath Path.resolve Path.absolute',
    join: 'path.join',
    same: 'str sorted list shlex.split abspath realpath normpath',
    'expand-home': 'expanduser',
    home: 'Path.home',
    cwd: 'getcwd Path.cwd',
    temp: 'gettempdir',
    'new-temp': 'mkdtemp TemporaryDirectory NamedTemporaryFile',
    glob: 'glob iglob Path.glob Path.rglob',
    entry: 'Path.iterdir scandir',
    'entry-name': 'listdir',
    module: '__import__',
  },
  javascript: {
    open: 'openSync fs.open promises.open',
    read: 'readFileSync readFile createReadStream readTextFile readTextFileSync Bun.file',
    write: `writeFileSync writeFile appendFileSync appendFile createWriteStream truncateSync fs.truncate
      writeTextFile writeTextFileSync outputFileSync writeJsonSync Bun.write`,
    delete: 'rmSync rm unlinkSync unlink Deno.remove Deno.removeSync',
    'delete-tree': 'rimrafSync rimraf.sync emptyDirSync',
    mkdir: 'mkdirSync mkdir',
    rmdir: 'rmdirSync rmdir',
    metadata: 'chmodSync chmod chownSync chown',
    copy: 'copyFileSync copyFile cpSync fs.cp promises.cp',
    move: 'renameSync fs.rename promises.rename Deno.rename',
    run: 'execSync child_process.exec cp.exec',
    spawn: 'spawnSync spawn execFileSync execFile',
    evaluate: 'eval',
    fetch: 'fetch https.get http.get',
    chdir: 'process.chdir',
    join: 'path.join path.resolve',
    same: 'mkdtempSync mkdtemp realpathSync',
    home: 'homedir',
    cwd: 'process.cwd Deno.cwd',
    temp: 'tmpdir',
    'entry-name': 'readdirSync',
    module: 'require import',
  },
  perl: {
    'perl-open': 'open',
    read: 'read_file',
    write: 'write_file',
    'delete-each': 'unlink',
    'delete-tree': 'rmtree remove_tree',
    mkdir: 'mkdir make_path',
    rmdir: 'rmdir',
    copy: 'copy',
    move: 'rename move',
    run: 'system exec',
    chdir: 'chdir',
    glob: 'glob',
  },
  ruby: {
    open: 'open File.open File.new',
    read: 'File.read File.readlines File.foreach File.binread IO.read IO.readlines',
    write: 'File.write File.binwrite IO.write FileUtils.touch',
    'delete-each': 'File.delete File.unlink FileUtils.rm FileUtils.rm_f',
    'delete-tree': 'rm_rf rm_r remove_dir remove_entry',
    mkdir: 'Dir.mkdir mkdir_p',
    copy: 'FileUtils.cp cp_r',
    move: 'File.rename FileUtils.mv',
    run: 'system exec',
    chdir: 'Dir.chdir',
    join: 'File.join',
    'expand-home': 'expand_path',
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
    chdir: 'chdir',
  },
};
