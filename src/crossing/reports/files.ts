import { Eta } from 'eta';
import { packagePath } from '../../values/package-path.ts';
import type { Report } from '../run.ts';
import { happenedInWords, outcomeInWords, summaryOf } from './messages.ts';

// Eta's escaping serves XML as well as HTML.
const eta = new Eta({ views: packagePath('templates/crossing'), autoTrim: false });

/** Each is one file that loads nothing else. */
export function renderReport(format: 'junit' | 'html', report: Report): string {
  return eta.render(format, { ...report, summary: summaryOf(report), happenedInWords, outcomeInWords });
}
