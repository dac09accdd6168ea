;; Every positive f32 whose sine or cosine, as a double, is within six units of lying midway between two f32s.
(data (i32.const 0x14000)
  "\00\00\80\39" "\bd\1b\0f\3a" "\95\43\54\3a" "\e6\7f\10\3c" "\97\55\cf\3d" "\0f\83\f3\3e" "\b8\8d\37\42"
  "\ce\90\47\42" "\28\45\d4\42" "\e3\ad\71\43" "\b3\ab\a8\45" "\98\99\19\46" "\22\5a\f8\46" "\38\e2\a0\47"
  "\9b\cb\67\49" "\ee\af\86\49" "\a4\dc\01\4a" "\33\79\98\4a" "\96\a7\a5\4a" "\f3\47\f9\4d" "\ff\65\5b\4e"
  "\c7\11\cd\4e" "\37\69\b5\4f" "\81\e5\4b\50" "\aa\f5\ab\51" "\ed\45\19\52" "\fe\d3\d9\52" "\94\84\f8\52"
  "\04\6e\3f\54" "\2a\fb\ca\55" "\5d\23\e5\55" "\85\b0\df\58" "\80\aa\22\59" "\0a\3c\44\59" "\1b\92\8c\5a"
  "\4c\5f\93\5a" "\89\d6\ad\5d" "\78\b8\18\5f" "\82\8d\20\5f" "\11\cb\15\61" "\30\87\6d\61" "\76\39\70\61"
  "\47\c8\df\61" "\c0\ce\46\64" "\14\3b\93\64" "\61\a4\e5\64" "\d7\47\02\65" "\f1\ce\04\65" "\8f\ee\3c\65"
  "\2b\24\a9\67" "\12\e9\78\69" "\ff\60\3f\6a" "\99\45\73\6d" "\2e\a8\ce\6d" "\06\3f\24\73" "\d8\d5\4f\74"
  "\3f\17\d7\76" "\24\b6\f7\77" "\73\cd\08\79" "\4f\ef\7c\79" "\d3\f6\d1\79" "\34\ab\38\7a" "\27\1a\4b\7a"
  "\db\ac\5a\7a" "\08\7b\81\7a" "\4a\96\2e\7c" "\82\6b\5d\7c" "\1e\84\64\7c" "\1e\ae\69\7c" "\a7\2c\2a\7f")

(func (export "upd") (local $at i32) (local $x f32)
  (loop $angles
    (local.set $x (f32.copysign (f32.load offset=0x14000 (local.get $at)) (call $real (i32.const -1) (i32.const 1))))
    (call $show_float (call $sin (local.get $x)))
    (call $show_float (call $cos (local.get $x)))
    (br_if $angles (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (i32.const 280)))))
