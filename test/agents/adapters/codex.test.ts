import { conforms, probes } from './conformance.js';

conforms('codex');
probes('codex');
