import { conforms, probes } from './conformance.js';

conforms('opencode');
probes('opencode');
