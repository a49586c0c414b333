// A serving host, as `troupe host` is, that also has the harness's machines.
import { join } from './join.js';

await join({ serve: true, slots: Number(process.argv[2]) });
