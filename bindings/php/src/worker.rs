//! The internal `Fiscalhook\Worker`, as `lib/src/Internal/Loop.php` drives it. The core's `Worker`
//! says what each method is for.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::rc::Rc;

use bridge::{Log, SecondSignal, Watchdog, WorkArguments, WorkStep};
use ext_php_rs::types::Zval;
use fiscalhook::Result;

use crate::arguments::{self, optional_number};
use crate::engine::Engine;
use crate::held::{GiveUp, Held};
use crate::task::{Task, script_ended};
use crate::zend::{Call, Class, Entry, Function, Type, handler, instance, value};
use crate::{plain, report};

#[derive(Clone)]
pub struct Worker(Rc<Held<Running>>);

pub struct Running {
    /// No PHP code runs while it is borrowed.
    core: RefCell<bridge::Worker>,
    second_signal: Cell<Option<SecondSignal>>,
    _watchdog: Watchdog,
}

impl GiveUp for Running {
    fn give_up(&self) -> Vec<String> {
        let (mut worker, mut lines) = (self.core.borrow_mut(), Vec::new());
        worker.abandon(&script_ended());
        loop {
            match worker.next_step(true) {
                Ok(WorkStep::CallStore) => worker.call_store(),
                Ok(WorkStep::Report(_, report)) => {
                    lines.extend(report.log().map(|log| log.message))
                }
                _ => return lines,
            }
        }
    }
}

impl Class for Worker {
    const NAME: &str = "Fiscalhook\\Worker";
    const METHODS: &[Function] = &[
        Function::new("__construct", handler!(construct)).required(&[
            "engines",
            "untilIdle",
            "maxSeconds",
        ]),
        Function::new("next", handler!(next)).required(&["stop"]).returns(Type::ARRAY),
        Function::new("callStore", handler!(call_store)).returns(Type::VOID),
        Function::new("armSecondSignal", handler!(arm_second_signal))
            .required(&["armed"])
            .returns(Type::VOID),
        Function::new_static("signalLine", handler!(signal_line))
            .required(&["name"])
            .returns(Type::ARRAY),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn construct(call: &Call) -> Result<Zval> {
    let [engines, until_idle, max_seconds] = call.arguments();
    let engines = engines.array().into_iter().flat_map(arguments::entries);
    let engines = engines.map(|(_, engine)| Some(instance::<Engine>(engine)?.0.clone()));
    let engines = engines.collect::<Option<Vec<_>>>().ok_or_else(bridge::not_receivers)?;
    let (max_seconds, until_idle) = (optional_number(max_seconds), until_idle.is_true());
    let core = WorkArguments { concurrency: None, max_seconds, until_idle, is_async: false }
        .worker(&engines)?;
    // No PHP code can run on another thread, so the line goes where the command line's error log does.
    let write = |log: Log| _ = writeln!(io::stderr(), "fiscalhook error: {}", log.message);
    let _watchdog = bridge::watch(&core, write);
    let running = Running { core: core.into(), second_signal: None.into(), _watchdog };
    call.initialize(Worker(Rc::new(Held::new(running))))
}

fn next(call: &Call) -> Result<Zval> {
    let [stop] = call.arguments();
    let Worker(worker) = call.this()?;
    let step = worker.core.borrow_mut().next_step(stop.is_true());
    let (name, receiver, argument) = match step? {
        WorkStep::Run(number, task) => ("run", number, Task::object(*task)),
        WorkStep::CallStore => ("store", 0, Zval::null()),
        WorkStep::Wait(pause) => ("wait", 0, value(pause.as_micros() as i64)),
        WorkStep::Report(number, report) => ("report", number, report::fields(&report)),
        WorkStep::Done(did) => {
            let counts = [("handled", did.handled), ("failed", did.failed), ("dead", did.dead)];
            ("done", 0, plain::map(counts.map(|(name, count)| (name, value(count)))))
        }
    };
    Ok(value(vec![value(name), value(receiver), argument]))
}

fn call_store(call: &Call) -> Result<Zval> {
    let Worker(worker) = call.this()?;
    worker.core.borrow_mut().call_store();
    Ok(Zval::null())
}

fn arm_second_signal(call: &Call) -> Result<Zval> {
    let [armed] = call.arguments();
    let Worker(worker) = call.this()?;
    worker.second_signal.set(armed.is_true().then(SecondSignal::arm));
    Ok(Zval::null())
}

fn signal_line(call: &Call) -> Result<Zval> {
    let [name] = call.arguments();
    Ok(report::line(Log::of_signal(arguments::text("name", name)?)))
}
