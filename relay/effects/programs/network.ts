import type { Programs } from './row.ts';

// An identity file is used, not shown, so it is no read.
const sshOptions = '-i= -o= -F= -J= -c= -l= -S=';

export const network: Programs = {
  curl: {
    options: `-o|--output= -O|--remote-name|--remote-name-all --output-dir= --url=url -X|--request= -H|--header=upload
      -d|--data|--data-binary|--data-ascii|--data-urlencode|--json=upload --data-raw= -F|--form=upload --form-string=
      -T|--upload-file=read -K|--config=read -D|--dump-header=write -c|--cookie-jar=write -b|--cookie=cookies
      -u|--user=secret -U|--proxy-user=secret --oauth2-bearer=secret --pass=secret
      -A|--user-agent= -e|--referer= -m|--max-time= --connect-timeout= -w|--write-out= -x|--proxy=
      -r|--range= -C|--continue-at= -E|--cert= --key= --cacert= --capath= --resolve= --connect-to= --retry= --retry-delay=
      --retry-max-time= --max-redirs= --max-filesize= --limit-rate= --proto= --proto-redir= --unix-socket= --noproxy=
      --interface= --aws-sigv4= --trace=write --trace-ascii=write --stderr=write -z|--time-cond= -y= -Y=
      -s|--silent -S|--show-error -L|--location -f|--fail -k|--insecure -I|--head -i|--include -v|--verbose -G|--get`,
    operands: 'url...',
    special: 'curl',
  },
  wget: {
    abbreviates: true,
    options: `-O|--output-document= -P|--directory-prefix= -o|--output-file=write -a|--append-output=write
      -i|--input-file=read --post-file=read --body-file=read --post-data= --body-data= --method= --header= --user=secret
      --password=secret -U|--user-agent= -t|--tries= -T|--timeout= -w|--wait= -l|--level= -e|--execute= -A|--accept=
      -R|--reject= -n= -r|--recursive -m|--mirror -q|--quiet --spider`,
    operands: 'url...',
    special: 'wget',
  },
  'http https xh xhs': {
    options: '-o|--output=write -a|--auth=secret -p|--print=',
    operands: 'url upload...',
    subcommands: Object.fromEntries(
      ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD'].map((method) => [
        `${method} ${method.toLowerCase()}`,
        { operands: 'url upload...' },
      ]),
    ),
  },
  aria2c: { options: '-o|--out=write -d|--dir=cwd -x= -s= --http-passwd=secret', operands: 'url...' },
  ssh: {
    options: `${sshOptions} -p= -L= -R= -D= -W= -E= -b= -e= -m= -O= -Q= -w=`,
    operands: 'host line',
    language: 'shell',
    runsElsewhere: true,
  },
  scp: { options: `${sshOptions} -P= -r`, operands: 'copy... target', recursive: '-r', remote: true },
  sftp: { options: `${sshOptions} -P= -b=read`, operands: 'host' },
  rsync: {
    options: `-r|--recursive -a|--archive -n|--dry-run --list-only -e|--rsh= -f|--filter= --exclude= --include=
      --exclude-from= --include-from= --files-from= --rsync-path= --link-dest= --backup-dir= --chmod= --chown= --port=
      --bwlimit= --timeout= --log-file=write -T|--temp-dir= --remove-source-files
      --delete|--del|--delete-before|--delete-during|--delete-after|--delete-delay|--delete-excluded`,
    operands: 'copy... target',
    recursive: '-r -a',
    keeps: '--ignore-existing --backup -b --append',
    dryRun: '-n --list-only',
    remote: true,
    special: 'rsync',
  },
  'nc ncat netcat telnet': { options: '-w= -p= -s= -q= -i= -x= -l', operands: 'host', dryRun: '-l' },
  'ssh-keygen': { options: '-f= -t= -b= -C= -N=secret -P=secret -R= -F=', special: 'ssh-keygen' },
};
