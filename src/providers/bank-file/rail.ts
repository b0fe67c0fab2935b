import type { FileRail } from '../file-rail.ts';
import { problemWith } from './debtor.ts';
import { prepare } from './prepare.ts';
import { render } from './render.ts';

/** Pays through any bank that takes an ISO 20022 pain.001 file. */
export const BANK_FILE: FileRail = { id: 'bank-file', name: 'Payment file', problemWith, prepare, render };
