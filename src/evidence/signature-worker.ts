// The entry of the thread that parses and compiles. What it throws ends the thread, and the host reports it.
import { parentPort } from 'node:worker_threads';
import { findExport } from './exports/find-export.js';
import type { ExportQuestion } from './exports/question.js';

parentPort?.on('message', (question: ExportQuestion) => parentPort?.postMessage(findExport(question)));
