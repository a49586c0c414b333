// Hands the contract in a file to the serving hosts, and leaves.
import { join } from './join.js';

const team = await join();
await team.submit(process.argv[2]);
await team.close();
console.log('submitted');
process.exit();
