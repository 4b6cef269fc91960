import * as fiscalhook from './index.js';

export * from './index.js';
export default fiscalhook;
