//! SpiderMonkey, set for pages that live a second or two. Both functions are for the script thread.

use std::cell::Cell;

use mozjs::jsapi::{
    GCReason, JS_GC, JS_GetGCParameter, JS_SetGlobalJitCompilerOption, JSGCParamKey, JSJitCompilerOption,
};
use mozjs::rust::Runtime;

/// How much the heap must have grown for a closed page to be worth a collection.
const GARBAGE_BYTES: u32 = 3 << 20;

/// Code that runs a few hundred times is not worth compiling. Each worker's start sets the thresholds back.
pub fn compile_late() {
    let Some(context) = Runtime::get() else { return };
    for (option, calls) in [
        (JSJitCompilerOption::JSJITCOMPILER_BASELINE_WARMUP_TRIGGER, 500),
        (JSJitCompilerOption::JSJITCOMPILER_ION_NORMAL_WARMUP_TRIGGER, 10_000),
    ] {
        // SAFETY: the context is this thread's own.
        unsafe { JS_SetGlobalJitCompilerOption(context.as_ptr(), option, calls) };
    }
}

/// Each page has a zone of its own, and a small one never fills, so nothing else would free the closed ones.
pub fn collect_closed_pages() {
    thread_local!(static LIVE_BYTES: Cell<u32> = const { Cell::new(0) });
    let Some(context) = Runtime::get().map(|context| context.as_ptr()) else { return };
    // SAFETY: the context is this thread's own, and it is between tasks, so it holds no unrooted object.
    unsafe {
        if JS_GetGCParameter(context, JSGCParamKey::JSGC_BYTES) > LIVE_BYTES.get().saturating_add(GARBAGE_BYTES) {
            JS_GC(context, GCReason::API);
            LIVE_BYTES.set(JS_GetGCParameter(context, JSGCParamKey::JSGC_BYTES));
        }
    }
}
