import type { Programs } from './row.ts';

export const disks: Programs = {
  'dd gdd dcfldd': { special: 'dd' },
  'mkfs mke2fs mkswap mkdosfs mkntfs newfs': {
    options: '-t|--type= -L|--label= -b= -n= -m= -i= -E= -O= -U= -T= -d= -s=',
    operands: 'write...',
    dryRun: '-V --version',
  },
  wipefs: {
    options: '-a|--all -o|--offset= -t|--types= -n|--no-act',
    when: [{ has: '-a -o', operands: 'write...' }],
    dryRun: '-n',
  },
  'blkdiscard pvcreate': { options: '-o|--offset= -l|--length=', operands: 'write...' },
  'fdisk sfdisk gdisk cfdisk': { options: '-l|--list -d|--dump -J|--json', operands: 'write', dryRun: '-l -d -J' },
  sgdisk: {
    options: '-Z|--zap-all -z|--zap -o|--clear -n|--new= -d|--delete= -t|--typecode=',
    when: [{ has: '-Z -z -o -n -d -t', operands: 'write' }],
  },
  parted: { options: '-l|--list -a|--align= -s|--script', dryRun: '-l', special: 'parted' },
  badblocks: { options: '-w -b= -c= -o=write', when: [{ has: '-w', operands: 'write' }] },
  ddrescue: { operands: 'read write write' },
  cryptsetup: {
    options: '--type= -c|--cipher= -d|--key-file=',
    subcommands: { 'luksFormat erase luksErase': { operands: 'write' } },
  },
};
