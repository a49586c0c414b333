// Which of pytest's options a check does without.
import { type Call, partAt, type Survey } from './model.js';

/** These only make a report, or spread the tests over processes. */
const REPORTING =
  /^(--cov\S*|--no-cov\S*|--junit-?xml\S*|--numprocesses\S*|--dist\b\S*|-n(\d*|auto)|--basetemp\S*|--report-log\S*)$/;
/** Each belongs to the plugin of its name, and pytest refuses it without that. */
const OF_PLUGIN = /^--(flake8|flakes|mypy|black|isort|pylint|ruff|pep8|pycodestyle|pydocstyle|timeout|benchmark)\b/;
const TAKES_VALUE =
  /^(--cov(-report|-config|-fail-under|-context)?|--junit-?xml|--numprocesses|--dist|-n|--basetemp|--timeout(-method)?|--mypy-config-file|--pylint-(rcfile|jobs|error-types|ignore\S*|output-file)|--benchmark-(m(in|ax)-[\w-]+|json|save|sort|columns|storage|group-by|name|timer))$/;

/** Whether the argument at `index` is such an option, or its value. */
export function isLeftOff(call: Call, index: number, survey: Survey): boolean {
  const [before = '', arg = ''] = [call.args[index - 1], call.args[index]];
  const option = TAKES_VALUE.test(before) && !arg.startsWith('-') ? before : arg;
  const plugin = call.program === 'pytest' && OF_PLUGIN.exec(option)?.[1];
  if (!plugin) return REPORTING.test(option);
  return !partAt(survey, 'python', call.dir)?.provides?.({ ...call, program: `pytest-${plugin}` });
}
