// A scripted model on loopback. It speaks each vendor's API, and turns neutral steps into the tools of whoever asks.
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import { json } from 'node:stream/consumers';
import { type ChatCompletionRequest, type ChatMessage, type FixtureResponse, LLMock } from '@copilotkit/aimock';
import { onTestFinished } from 'vitest';
import { SERVER_NAME } from '../../src/agents/tools/tool-server.js';

export interface Turn {
  /** Everything that the user side has said in this conversation: Troupe's prompt, and what the program adds. */
  prompt: string;
  /** What each tool call so far gave back. Its length is the number of steps taken. */
  results: string[];
  /** The names of the tools on offer, as the program spells them. */
  tools: string[];
}

export type Step =
  | { say: string }
  | { write: string; content: string }
  | { run: string }
  | { tool: string; input: object }
  | { status: number; message: string }
  | { raw: FixtureResponse };

export type Script = (turn: Turn) => Step | Promise<Step>;
export type ScriptedModel = Awaited<ReturnType<typeof scriptedModel>>;

/** Ends the call with this last message. An object is said as JSON, which serves as a report. */
export const say = (text: string | object): Step => ({ say: typeof text === 'string' ? text : JSON.stringify(text) });
/** Creates a file with the program's own edit tool. To change a file that exists, use `run`. */
export const write = (path: string, content: string): Step => ({ write: path, content });
export const run = (command: string): Step => ({ run: command });
export const callTool = (name: string, input: object = {}): Step => ({ tool: name, input });
export const httpError = (status: number, message = STATUS_CODES[status]): Step => ({ status, message });
/** Writes the report to the file that TROUPE_REPORT names. */
export const report = (fields: object): Step =>
  run(`printf %s '${JSON.stringify(fields).replaceAll("'", `'\\''`)}' > "$TROUPE_REPORT"`);

/** Takes one step a turn in each conversation, and then says "Done." */
export const inOrder =
  (...steps: (Step | Script)[]): Script =>
  (turn) => {
    const step = steps[turn.results.length] ?? say('Done.');
    return typeof step === 'function' ? step(turn) : step;
  };

/** What each answer is said to cost. */
export const usagePerTurn = { inputTokens: 100, outputTokens: 10 };

/** Starts the model, and stops it when the test ends. */
export async function scriptedModel(script: Script) {
  const turns: Turn[] = [];
  /** The prompt of each request that began a conversation. */
  const prompts: string[] = [];
  const server = new LLMock({ port: 0, host: '127.0.0.1', chunkSize: 4096, logLevel: 'silent', journalMaxEntries: 1 });
  server.addFixture({
    match: { predicate: () => true },
    async response(request) {
      const turn = turnOf(request);
      // Programs ask for titles and the like on the side, with no tools.
      if (turn.tools.length === 0) return { content: 'Untitled' };
      turns.push(turn);
      if (turn.results.length === 0) prompts.push(turn.prompt);
      return responseTo(await script(turn), turn.tools);
    },
  });
  server.mount('/namespaces', {
    handleRequest: (request, response, path) => flatten(server.url + path, request, response),
  });
  const url = await server.start();
  onTestFinished(() => server.stop());
  return { url, turns, prompts };
}

/** Codex offers MCP tools in namespaces, which aimock does not know. This gives them plain names on the way. */
async function flatten(url: string, request: IncomingMessage, response: ServerResponse) {
  type Offer = { type: string; name: string; tools?: Offer[] };
  const body = (await json(request)) as { tools?: Offer[] };
  const tools = body.tools?.flatMap(
    (offer) => offer.tools?.map((tool) => ({ ...tool, name: `${offer.name}__${tool.name}` })) ?? offer,
  );
  const answer = await fetch(url, { method: 'POST', body: JSON.stringify({ ...body, tools }) });
  response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') });
  response.end((await answer.text()).replace(/"name":"(\w+)__/g, `"namespace":"$1","name":"`));
  return true;
}

function turnOf({ messages, tools = [] }: ChatCompletionRequest): Turn {
  const textOf = ({ content }: ChatMessage) =>
    Array.isArray(content) ? content.map((part) => part.text ?? '').join('\n') : (content ?? '');
  const from = (role: string) => messages.filter((message) => message.role === role).map(textOf);
  return { prompt: from('user').join('\n'), results: from('tool'), tools: tools.map((tool) => tool.function.name) };
}

function responseTo(step: Step, tools: string[]): FixtureResponse {
  if ('status' in step) {
    const type = { 401: 'authentication_error', 429: 'rate_limit_error' }[step.status] ?? 'api_error';
    return { error: { message: step.message, type }, status: step.status };
  }
  const { inputTokens: input, outputTokens: output } = usagePerTurn;
  const usage = {
    input_tokens: input,
    output_tokens: output,
    prompt_tokens: input,
    completion_tokens: output,
    promptTokenCount: input,
    candidatesTokenCount: output,
  };
  if ('raw' in step) return { usage, ...step.raw } as FixtureResponse;
  if ('say' in step) return { content: step.say, usage };
  const choices = Object.entries(spellingsOf(step));
  // A tool that is not on offer is called all the same, as a model might.
  const [name, args] = choices.find(([spelling]) => tools.includes(spelling)) ?? choices[0];
  return { toolCalls: [{ name, arguments: JSON.stringify(args) }], usage };
}

function spellingsOf(step: Extract<Step, { write: string } | { run: string } | { tool: string }>) {
  if ('tool' in step) {
    return Object.fromEntries(
      ['', `mcp__${SERVER_NAME}__`, `mcp_${SERVER_NAME}_`, `${SERVER_NAME}_`].map((prefix) => [
        prefix + step.tool,
        step.input,
      ]),
    );
  }
  if ('run' in step) {
    const command = step.run;
    return {
      Bash: { command },
      exec_command: { cmd: command, login: false },
      run_shell_command: { command },
      bash: { command, description: 'Run a command' },
      run_command: { command },
    };
  }
  const { write: path, content } = step;
  const added = content.replace(/\n$/, '').replace(/^/gm, '+');
  const patch = `*** Begin Patch\n*** Add File: ${path}\n${added}\n*** End Patch`;
  return {
    Write: { file_path: path, content },
    write_file: { file_path: path, content },
    write: { filePath: path, content },
    exec_command: { cmd: `apply_patch <<'END_OF_PATCH'\n${patch}\nEND_OF_PATCH`, login: false },
  };
}
