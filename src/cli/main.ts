#!/usr/bin/env node
import { runProgram } from './program.js';

// A reader that has gone, as with `| head`, is no fault.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

process.exitCode = await runProgram(process.argv.slice(2));
// A task's leftover timer or socket must not keep the command from ending, but its output must be out first.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
