// An addon is a binary, which the type checker cannot read. addon.d.ts says what it exports.
declare module '*.node';
