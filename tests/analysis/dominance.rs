//! Dominance against its definition, on random graphs of gotos.

use mesa_nir::analysis::Dominance;
use mesa_nir::ir::{BlockId, Body, Builder, Cfg, Cursor, Jump, Origin};

fn random_graph(rng: &mut fastrand::Rng) -> Body {
    let mut body = Body::new();
    let mut blocks = vec![body.start_block()];
    for index in 0..rng.usize(1..14) {
        blocks.push(body.append_block(blocks[index]));
    }
    for &block in &blocks {
        let [then, otherwise] = [(); 2].map(|()| blocks[rng.usize(1..blocks.len())]);
        let jump = [Jump::Return, Jump::Goto(then), Jump::GotoIf { then, otherwise }]
            [rng.usize(..5).min(2)];
        Builder::new(&mut body, Cursor::BlockEnd(block), Origin::NONE).jump(jump);
    }
    body
}

fn reachable_without(cfg: &Cfg, removed: Option<BlockId>) -> Vec<BlockId> {
    let (mut seen, mut pending) = (Vec::new(), vec![cfg.blocks()[0]]);
    while let Some(block) = pending.pop() {
        if Some(block) != removed && !seen.contains(&block) {
            seen.push(block);
            pending.extend(cfg.succs(block));
        }
    }
    seen
}

#[test]
fn tree_and_frontiers_follow_the_definition() {
    for seed in 0..400 {
        let cfg = Cfg::new(&random_graph(&mut fastrand::Rng::with_seed(seed)));
        let tree = Dominance::new(&cfg);
        let (frontiers, reachable) = (tree.frontiers(&cfg), reachable_without(&cfg, None));
        for &a in &reachable {
            let survivors = reachable_without(&cfg, Some(a));
            for &b in cfg.blocks() {
                assert_eq!(tree.dominates(a, b), !survivors.contains(&b), "seed {seed}");
                let is_dominated =
                    |pred: &BlockId| reachable.contains(pred) && !survivors.contains(pred);
                let ends_here =
                    cfg.preds(b).iter().any(is_dominated) && (a == b || survivors.contains(&b));
                assert_eq!(frontiers[a].contains(&b), ends_here, "seed {seed}");
            }
        }
    }
}
