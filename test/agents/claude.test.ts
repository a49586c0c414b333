import { conforms } from './conformance.js';

conforms('claude');
