// Stand-ins for Apple's `ps` and `cp`, which work on Linux's real processes and files. Their options and output are
// read from Apple's published source (adv_cmds-237: keyword.c, print.c; file_cmds: cp.1), and were not run on a Mac.
import { chmodSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PS = `#!${process.execPath}
const fs = require('node:fs');
const args = process.argv.slice(2);
fs.appendFileSync(__dirname + '/calls', 'ps ' + args.join(' ') + '\\n');
const read = (pid, name) => fs.readFileSync('/proc/' + pid + '/' + name, 'latin1');
const columns = args.filter((_, at) => args[at - 1] === '-o').map((column) => column.replace(/=$/, ''));
const pids = args.includes('-A') ? fs.readdirSync('/proc').filter(Number) : [args[args.indexOf('-p') + 1]];
let output = '';
for (const pid of pids) {
  try {
    const stat = read(pid, 'stat');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [day, month, date, year, time] = new Date(Date.UTC(2026, 0, 5) + fields[19] * 10).toUTCString().replace(/, (\\d+) (\\w+)/, ' $2 $1').split(' ');
    const words = read(pid, 'cmdline') + (args.includes('-E') ? read(pid, 'environ') : '');
    const command = words.replaceAll('\\0', ' ').replaceAll('\\n', '\\\\012').trim() || stat.match(/\\(.*\\)/)[0];
    const values = {
      pid: pid.padStart(5),
      ppid: fields[1].padStart(5),
      pgid: fields[2].padStart(5),
      state: (fields[0].replace('D', 'U') + (fields[3] === pid ? 's' : '')).padEnd(4),
      lstart: [day, month, String(Number(date)).padStart(2), time, year].join(' ').padEnd(28),
      command: args.includes('-ww') ? command : command.slice(0, 40),
    };
    output += columns.map((column) => values[column]).join(' ') + '\\n';
  } catch {}
}
process.stdout.write(output, 'latin1');
process.exitCode = output ? 0 : 1;
`;

/** As between two volumes, it fails part way in a folder that holds the file `elsewhere`. */
const CP = `#!/bin/sh
echo "cp $*" >> "$(dirname "$0")/calls"
[ "$1" = -c ] && shift || exit 64
[ -e "$3/elsewhere" ] && mkdir "$4" && touch "$4/half" && exit 1
exec cp "$@"
`;

export const folder = mkdtempSync(join(tmpdir(), 'troupe-apple-'));
for (const [name, text] of Object.entries({ ps: PS, cp: CP, calls: '' })) {
  writeFileSync(join(folder, name), text);
  chmodSync(join(folder, name), 0o755);
}

/** The calls since the last time that this was asked. */
export function takeCalls() {
  const calls = readFileSync(join(folder, 'calls'), 'utf8').split('\n').slice(0, -1);
  writeFileSync(join(folder, 'calls'), '');
  return calls;
}
