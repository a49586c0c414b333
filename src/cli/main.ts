#!/usr/bin/env node
import { watchOutput } from './output.js';
import { runProgram } from './program.js';

const finishOutput = watchOutput();
const code = await runProgram(process.argv.slice(2));
// A task's leftover timer or socket must not keep the command from ending, but its output must be out first.
process.exit(await finishOutput(code));
