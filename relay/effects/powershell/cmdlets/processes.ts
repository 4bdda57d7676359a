// Cmdlets that run code, start or stop programs, or wipe disks.
import { UNKNOWN } from '../../../base/unknown.ts';
import { copyScope } from '../../shell/scope.ts';
import { EMPTY, literal, NONE, UNKNOWN_VALUE } from '../../value.ts';
import { splitCommandLine } from '../../windows/cmd-syntax.ts';
import { changeFolder, runAs, runNative, type Site, writeFiles } from '../../windows/site.ts';
import type { Cmdlets, Use } from '../cmdlet.ts';
import { callClosure, inScope } from '../control.ts';
import { construct } from '../dotnet.ts';
import { asText, type Items, unknownFrom } from '../item.ts';
import { typeName } from '../parse-expressions.ts';
import { runGiven, runScript } from '../run.ts';
import { literalPaths } from './files.ts';

/** The arguments are joined into one line, which the program splits again. */
export function startProgram(site: Site, program: Items, args: Items, stdin = EMPTY): void {
  const line = asText(args);
  const name = asText(program);
  if (/^https?:\/\//i.test(name.text)) runAs(site, ['open', name]);
  else
    runNative(
      site,
      name,
      splitCommandLine(line.text).map((text) => ({ text, from: line.from })),
      stdin,
    );
}

function startProcess(use: Use): Items {
  const site = { text: use.text, context: { ...use.context, scope: copyScope(use.context.scope) } };
  const [input] = literalPaths(use.get('redirectstandardinput'), use);
  const stdin = input && runAs(use, ['cat', '--', input]);
  for (const stream of ['output', 'error'])
    writeFiles(use, literalPaths(use.get(`redirectstandard${stream}`), use), UNKNOWN_VALUE, false);
  for (const { text } of literalPaths(use.get('workingdirectory'), use)) changeFolder(site, text);
  startProgram(site, use.get('filepath') ?? unknownFrom(), use.get('argumentlist') ?? NONE, stdin);
  return unknownFrom();
}

export function stopProcesses(site: Site, processes: Items): undefined {
  for (const each of processes) runAs(site, [each.type === 'process' ? 'pkill' : 'kill', each]);
}

const named = (items: Items | undefined): Items | undefined => items?.map((item) => ({ ...item, type: 'process' }));

function invokeBlock(use: Use, isApart: boolean): Items {
  const hosts = use.get('computername') ?? use.get('hostname') ?? use.get('session');
  for (const { text } of hosts ?? NONE) use.builder.fetch(text);
  const scope = isApart || hosts ? copyScope(use.context.scope) : use.context.scope;
  if (hosts) Object.assign(scope, { elsewhere: true, cwd: UNKNOWN, others: NONE });
  const shell = inScope(use.shell, scope);
  const args = (use.get('argumentlist') ?? NONE).map((item) => ({ items: [item] }));
  const call = { args, input: use.input };
  const [given] = use.get('scriptblock') ?? use.get('filepath') ?? NONE;
  if (!given) return NONE;
  if (given.closure) return callClosure(given.closure, shell, call);
  if (/\.ps1$/i.test(given.text)) return runScript(given.text, call, { text: use.text, context: shell.context }, shell);
  return runGiven(given, use, shell, call);
}

const BLOCK =
  '@ScriptBlock|Expression|Command= FilePath= ArgumentList|Args= Name= ComputerName|cn= HostName= Session= Credential= UserName= InputObject=';

export const processCmdlets = (): Cmdlets => ({
  'Invoke-Expression iex': {
    parameters: '@Command=',
    apply: (use) => runGiven(asText(use.get('command') ?? use.input ?? NONE, '\n'), use, use.shell),
  },
  'Invoke-Command icm': {
    parameters: `${BLOCK} @Second= NoNewScope AsJob`,
    apply(use) {
      // With two operands, the first names the computer.
      const second = use.get('second');
      const shifted: Use['get'] = (name) =>
        name === 'scriptblock' ? second : use.get(name === 'computername' ? 'scriptblock' : name);
      return invokeBlock(second?.[0]?.closure ? { ...use, get: shifted } : use, false);
    },
  },
  'Measure-Command': { parameters: BLOCK, apply: (use) => unknownFrom(invokeBlock(use, false)) },
  'Start-Job sajb Start-ThreadJob': { parameters: BLOCK, apply: (use) => unknownFrom(invokeBlock(use, true)) },
  'Import-Module ipmo': {
    parameters: '@Name= Force Global Scope= Prefix=',
    apply: (use) =>
      (use.get('name') ?? NONE).flatMap(({ text }) =>
        /\.psm?1$/i.test(text) ? runScript(text, {}, use, use.shell) : NONE,
      ),
  },
  'Add-Type': {
    parameters: '@TypeDefinition= AssemblyName= Path= MemberDefinition= Name= Namespace= Language=',
    apply({ builder, get }) {
      if (!get('assemblyname')) builder.step.opaque = 'code';
      return NONE;
    },
  },
  'New-Object': {
    parameters: '@TypeName= @ArgumentList|Args= ComObject= Property=',
    apply: (use) =>
      construct(
        typeName(asText(use.get('typename') ?? use.get('comobject') ?? NONE).text),
        (use.get('argumentlist') ?? NONE).map((item) => [item]),
        use,
      ),
  },
  'Start-Process saps start': {
    parameters: `@FilePath|Path= @ArgumentList|Args= WorkingDirectory= Wait NoNewWindow|nnw PassThru Verb= WindowStyle= Credential= Environment=
      RedirectStandardInput|rsi= RedirectStandardOutput|rso= RedirectStandardError|rse=`,
    apply: startProcess,
  },
  'Get-Process gps ps': {
    parameters: '@Name|ProcessName= Id|PID=',
    apply: ({ get }) => named(get('name')) ?? get('id') ?? unknownFrom(),
  },
  'Stop-Process spps kill': {
    parameters: '@Id= Name|ProcessName= InputObject= Force PassThru',
    apply: (use) =>
      stopProcesses(use, named(use.get('name')) ?? use.get('id') ?? use.get('inputobject') ?? use.input ?? NONE),
  },
  'Format-Volume': {
    parameters: '@DriveLetter= FileSystem= Force',
    apply: (use) => [runAs(use, ['mkfs', literal(UNKNOWN)])],
  },
  'Clear-Disk Remove-Partition': {
    parameters: '@Number= RemoveData',
    apply: (use) => [runAs(use, ['wipefs', '-a', literal(UNKNOWN)])],
  },
  'Stop-Computer': { parameters: 'Force', apply: (use) => [runAs(use, ['poweroff'])] },
  'Restart-Computer': { parameters: 'Force', apply: (use) => [runAs(use, ['reboot'])] },
});
