import { defineConfig } from 'vitest/config';

// Only tests that need no database, server or browser, because they run once for each mutant.
export default defineConfig({
  test: {
    include: [
      'test/authorizations/{lifecycle,money-back}.test.ts',
      'test/requests/duplicates.test.ts',
      'test/payments/{verdict,room}.test.ts',
      'test/books/{match,split}.test.ts',
      'test/values/{money,currency,invoice-number,payee}.test.ts',
      'test/policy/{limits,directory,duration}.test.ts',
    ],
    isolate: false,
    // A test that times out counts as a kill.
    testTimeout: 60_000,
  },
});
