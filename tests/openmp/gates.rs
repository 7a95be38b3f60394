// As gates.c, with the means of Rust.
use std::sync::{mpsc, Barrier, Condvar, Mutex};
use std::{env, thread, time::Duration};

fn main() {
    let arguments: Vec<String> = env::args().collect();
    let (way, unit) = (arguments[1].as_str(), Duration::from_millis(arguments[2].parse().unwrap()));
    let (barrier, mutex, is_open, condition) = (&Barrier::new(2), &Mutex::new(()), &Mutex::new(false), &Condvar::new());
    let (sender, receiver) = mpsc::channel();
    let held = mutex.lock();
    thread::scope(|scope| {
        let other = scope.spawn(move || {
            match way {
                "barrier" => drop(barrier.wait()),
                "mutex" => drop(mutex.lock()),
                "condvar" => drop(condition.wait_while(is_open.lock().unwrap(), |is_open| !*is_open)),
                "channel" => receiver.recv().unwrap(),
                _ => thread::park(),
            }
            thread::sleep(unit);
        });
        thread::sleep(5 * unit);
        if way == "barrier" {
            barrier.wait();
        }
        drop(held);
        *is_open.lock().unwrap() = true;
        condition.notify_one();
        let _ = sender.send(());
        other.thread().unpark();
    });
}
