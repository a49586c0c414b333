// A kind is a way in which a used folder can differ from a fresh clone. It has cases, each a function from a task's
// own folder to what the task needs. Cases keep to that folder, so that any of them can be mixed.
//
//   good, bad      shell commands that do the task, one of which is drawn. An agent's may be run again on its own result
//   outputs        the files that the work changes; `allowed` has more paths that it may change
//   checks         they pass on the base too, so they can be the task's own or the project's
//   exact          outputs with the text that they must end with: no check may mend them, and no step be done twice
//   files          in the base; one that starts with "#!" is executable
//   untracked      in the user's checkout only; `excluded` is for .git/info/exclude
//   config         the repository's local git settings
//   dependencies   makes it an npm project; `packages` are packed into vendor/, and `postinstall` runs at each install
//   beside         files beside the repository
//   copy, setup, build   the contract's `workspace`
//   env, before    the user's variables, and a command that the user ran earlier
//   worker         "command" or "agent", where it is not to be drawn
//   mishap         something befalls the run, once; `costsAnAttempt` if the tasks need a retry to get over it
import { branches, ci, lines } from './commands.js';
import { declared } from './declared.js';
import { lineEndings, modes } from './git-settings.js';
import { lockfile, postinstall, sibling } from './installs.js';
import { buildFolder, firstTry, leftovers } from './leftovers.js';
import { mending } from './mending.js';
import { deletedCache, interrupted } from './mishaps.js';

export const KINDS = {
  mending,
  branches,
  postinstall,
  buildFolder,
  lineEndings,
  modes,
  firstTry,
  lines,
  deletedCache,
  lockfile,
  leftovers,
  ci,
  declared,
  sibling,
  interrupted,
};
